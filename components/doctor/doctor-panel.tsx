"use client";

import { useMutation } from "@tanstack/react-query";
import { RotateCw, Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { withQuery } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import { Badge } from "@/components/ui/badge";
import { Button } from "@/components/ui/button";
import { Card, CardHeading } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/code-block";
import { Paragraph, Prose } from "@/components/ui/prose";
import { CHECK_LOOKS } from "@/components/verdict/badges";
import type { Checkup, Issue } from "@/lib/model/checkup";
import { CHECK_LABELS, summariseCheckup } from "@/lib/wording/checkup";
import { listed } from "@/lib/wording/count";
import { PipelineChecks } from "./pipeline-checks";

export function DoctorPanel({ pipeline, subject }: { pipeline: string | null; subject: string }): ReactNode {
  // A mutation forgets its last answer when it starts again, so a failed attempt never leaves an old "OK" on screen.
  const {
    mutate,
    data: checkup,
    error,
    isPending,
    isIdle,
  } = useMutation({ mutationFn: () => send<Checkup>("POST", withQuery("/api/v1/doctor", { pipeline })) });
  return (
    <>
      <Card aria-label="Checks" className="flex flex-col gap-3">
        <div className="flex items-start justify-between gap-x-6 gap-y-3 max-sm:flex-col">
          <div className="min-w-0">
            <h2 className="text-base font-semibold wrap-anywhere">{subject}</h2>
            <p role="status" className="text-muted mt-0.5">
              {isPending && "Trying each read…"}
              {checkup && (
                <>
                  <strong className="text-ink block font-semibold">{summariseCheckup(checkup)}</strong>
                  {checkup.store.opens && " The store answers."} As of{" "}
                  <Time at={checkup.checkedAt} zone={checkup.pipelines[0]?.timezone ?? "UTC"} seconds />.
                </>
              )}
              {!isPending &&
                !checkup &&
                "Tries each read that a run makes, lists the access that is missing, and says how far back each stage can see. It only reads, and is not stored."}
            </p>
          </div>
          <Button
            variant={isIdle ? "primary" : undefined}
            icon={isIdle ? Stethoscope : RotateCw}
            busy={isPending}
            onClick={() => {
              mutate();
            }}
          >
            {checkup ? "Check again" : error ? "Try again" : "Run the checks"}
          </Button>
        </div>
        <ErrorNotice error={error}>The checks could not be made.</ErrorNotice>
        {checkup && <IssueList issues={checkup.issues} several={checkup.pipelines.length > 1} />}
      </Card>
      {checkup && checkup.grants.length > 0 && (
        <Card aria-label="Missing access">
          <CardHeading aside="Run these as an administrator, then check again">Missing access</CardHeading>
          <div className="flex flex-col gap-3">
            {checkup.grants.map(({ where, language, text }) => (
              <CodeBlock key={where} label={where} language={language} text={text} />
            ))}
          </div>
        </Card>
      )}
      {checkup?.pipelines.map((one) => (
        <PipelineChecks key={one.pipeline} checkup={one} checkedAt={checkup.checkedAt} />
      ))}
    </>
  );
}

function IssueList({ issues, several }: { issues: Issue[]; several: boolean }): ReactNode {
  if (issues.length === 0) return null;
  return (
    <ol aria-label="Problems and warnings">
      {issues.map(({ number, severity, cause, fix, pipelines }) => (
        <li
          key={number}
          id={`issue-${number}`}
          className="flex scroll-mt-20 flex-col gap-1.5 border-t py-3.5 wrap-anywhere last:pb-0"
        >
          <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
            <Badge {...CHECK_LOOKS[severity]}>
              {CHECK_LABELS[severity]} {number}
            </Badge>
            {several && <span className="text-muted text-xs">{listed(pipelines, 5)}</span>}
          </div>
          <Paragraph className="font-medium" text={cause} />
          <p className="text-muted">
            <strong className="text-ink font-semibold">Fix. </strong>
            <Prose text={fix} />
          </p>
        </li>
      ))}
    </ol>
  );
}
