"use client";

import { RotateCw, Stethoscope } from "lucide-react";
import type { ReactNode } from "react";
import { ErrorNotice } from "@/components/api/error-notice";
import { useCheck } from "@/components/api/queries";
import { EvidenceDisclosure } from "@/components/evidence/evidence-view";
import { withQuery } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import { Button } from "@/components/ui/button";
import { Card, CardHeading } from "@/components/ui/card";
import { CodeBlock } from "@/components/ui/code-block";
import { Paragraph, Prose } from "@/components/ui/prose";
import { StatusBadge } from "@/components/verdict/badges";
import { titleOf, type Check, type Checkup, type Issue, type PipelineCheckup } from "@/lib/model/checkup";
import { groupBy } from "@/lib/model/grouping";
import { CHECK_LABELS, horizonReach, horizonTitle, summariseCheckup } from "@/lib/wording/checkup";
import { listed } from "@/lib/wording/count";

const STATUSES = { ok: "ok", warning: "warning", problem: "failing", "not-tried": "unknown" } as const;

export function DoctorPanel({ pipeline, subject }: { pipeline: string | null; subject: string }): ReactNode {
  const path = withQuery("/api/v1/doctor", { pipeline });
  const { start, data: checkup, error, isPending, isIdle } = useCheck<Checkup>(path);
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
            onClick={start}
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
        <PipelineChecks key={titleOf(one)} checkup={one} checkedAt={checkup.checkedAt} />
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
            <StatusBadge status={STATUSES[severity]}>
              {CHECK_LABELS[severity]} {number}
            </StatusBadge>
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

const SECTION = "border-t py-3 last:pb-0";
const HEADING = "text-muted mb-2 text-xs font-semibold";

/** Checks with no issue that came out alike share a row, so that the few that differ stand out. */
function foldAlike(checks: Check[]): Check[] {
  const groups = groupBy(checks, ({ id, status, detail, issues }) => (issues.length > 0 ? id : `${status} ${detail}`));
  return [...groups.values()].flatMap((alike) =>
    alike[0] ? { ...alike[0], title: alike.map(({ title }) => title).join(", ") } : [],
  );
}

function PipelineChecks({ checkup, checkedAt }: { checkup: PipelineCheckup; checkedAt: string }): ReactNode {
  const { timezone, checks, horizons } = checkup;
  return (
    <Card aria-label={`Pipeline ${titleOf(checkup)}`} className="wrap-anywhere">
      <CardHeading aside={`Times in ${timezone}`}>{titleOf(checkup)}</CardHeading>
      {horizons.length > 0 && (
        <div className={SECTION}>
          <h3 className={HEADING}>How far back each stage can see</h3>
          <dl className="flex flex-col gap-2">
            {horizons.map((horizon, index) => (
              <div key={index} className="grid grid-cols-1 gap-x-4 sm:grid-cols-[2fr_3fr]">
                <dt>{horizonTitle(horizon)}</dt>
                <dd className="text-muted">
                  <span className="text-ink block font-medium">{horizonReach(horizon, checkedAt, timezone)}</span>
                  {horizon.detail}
                </dd>
              </div>
            ))}
          </dl>
        </div>
      )}
      {[...groupBy(checks, ({ system }) => system)].map(([system, own]) => (
        <div key={system} className={SECTION}>
          <h3 className={HEADING}>{system}</h3>
          <ul aria-label={system} className="flex flex-col gap-2">
            {foldAlike(own).map((check) => (
              <CheckRow key={check.id} check={check} checkup={checkup} />
            ))}
          </ul>
        </div>
      ))}
    </Card>
  );
}

function CheckRow({ check, checkup }: { check: Check; checkup: PipelineCheckup }): ReactNode {
  const { status, title, detail, issues, evidence } = check;
  // What passed needs no proof. The calls of all are in the JSON.
  const calls = issues.length > 0 ? checkup.evidence.filter(({ id }) => evidence.includes(id)) : [];
  return (
    <li className="grid grid-cols-[5.5rem_minmax(0,1fr)] items-start justify-items-start gap-x-2">
      <StatusBadge status={STATUSES[status]}>{CHECK_LABELS[status]}</StatusBadge>
      <div className="w-full">
        <p>
          <span className="mr-1 font-medium">{title}</span>{" "}
          <span className="text-muted">
            <Prose text={detail} />{" "}
            {issues.map((number) => (
              <a key={number} href={`#issue-${number}`} className="link mr-2 whitespace-nowrap">
                See {number}
              </a>
            ))}
          </span>
        </p>
        <div className="text-muted flex flex-wrap gap-x-3 gap-y-1 text-xs empty:hidden">
          {calls.map((call) => (
            <EvidenceDisclosure key={call.id} runId={null} evidence={call} timezone={checkup.timezone} />
          ))}
        </div>
      </div>
    </li>
  );
}
