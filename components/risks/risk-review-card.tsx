"use client";

import { Check, RotateCw, ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { ErrorNotice } from "@/components/api/error-notice";
import { useCheck } from "@/components/api/queries";
import { EvidenceDisclosure } from "@/components/evidence/evidence-view";
import { pipelinePath } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import { Button } from "@/components/ui/button";
import { Card } from "@/components/ui/card";
import { Paragraph, Prose } from "@/components/ui/prose";
import { StatusBadge } from "@/components/verdict/badges";
import type { RiskReview } from "@/lib/model/risk";
import { plural } from "@/lib/wording/count";
import { describeItem, openItems, RISK_LABELS, summariseReview, type ReviewItem } from "@/lib/wording/risk";

export function RiskReviewCard({ pipeline, timezone }: { pipeline: string; timezone: string }): ReactNode {
  const path = `/api/v1${pipelinePath(pipeline)}/review`;
  const { start, data: review, error, isPending, isIdle } = useCheck<RiskReview>(path);
  return (
    <Card aria-label="Risk review" className="flex flex-col gap-3">
      <div className="flex items-start justify-between gap-x-6 gap-y-3 max-sm:flex-col">
        <div className="min-w-0">
          <h2 className="text-base font-semibold">Risk review</h2>
          <p role="status" className="text-muted mt-0.5">
            {isPending && "Reading how the pipeline is set up now…"}
            {review && (
              <>
                <strong className="text-ink font-semibold">{summariseReview(review.checks)}</strong> As of{" "}
                <Time at={review.reviewedAt} zone={timezone} seconds />.
              </>
            )}
            {!isPending &&
              !review &&
              "Finds settings that could lose rows, before any incident. It only reads, and is not stored."}
          </p>
        </div>
        <Button icon={isIdle ? ShieldQuestion : RotateCw} busy={isPending} onClick={start}>
          {review ? "Review again" : error ? "Try again" : "Review risks"}
        </Button>
      </div>
      <ErrorNotice error={error}>The review could not be made.</ErrorNotice>
      {review && <RiskChecks review={review} timezone={timezone} />}
    </Card>
  );
}

const STATUSES = { high: "failing", medium: "warning", unknown: "unknown", clear: "ok" } as const;

interface Props {
  review: RiskReview;
  timezone: string;
}

function RiskChecks({ review, timezone }: Props): ReactNode {
  const open = openItems(review.checks);
  const clear = review.checks.filter(({ status }) => status === "clear");
  return (
    <>
      {open.length > 0 && (
        <ul aria-label="Risks and unknowns">
          {open.map((check, index) => (
            <CheckItem key={index} check={check} review={review} timezone={timezone} />
          ))}
        </ul>
      )}
      {clear.length > 0 && (
        <div className="text-muted border-t pt-3 text-xs">
          <h3 className="mb-2 font-semibold">{plural(clear.length, "clear check")}</h3>
          <ul aria-label="Clear checks" className="grid grid-cols-1 gap-x-6 gap-y-1.5 sm:grid-cols-2 2xl:grid-cols-3">
            {clear.map(({ title }, index) => (
              <li key={index} className="flex gap-1.5">
                <Check aria-hidden strokeWidth={2.75} className="text-good mt-px size-3.5 shrink-0" />
                <span>
                  <Prose text={title} />
                </span>
              </li>
            ))}
          </ul>
        </div>
      )}
    </>
  );
}

function CheckItem({ check, review, timezone }: Props & { check: ReviewItem }): ReactNode {
  const calls = review.evidence.filter(({ id }) => check.evidence.includes(id));
  return (
    <li className="flex flex-col gap-1.5 border-t py-3.5 wrap-anywhere last:pb-0">
      <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <StatusBadge status={STATUSES[check.status]}>{RISK_LABELS[check.status]}</StatusBadge>
        <h3 className="text-muted text-xs">
          <Prose text={describeItem(check)} />
        </h3>
        {check.checks.length === 1 && (
          <code className="text-muted ml-auto text-[11px] max-sm:hidden">{check.checks[0]?.rule}</code>
        )}
      </div>
      <Paragraph className="font-medium whitespace-pre-line empty:hidden" text={check.detail} />
      {check.fix && (
        <p className="bg-sunken my-0.5 rounded-lg px-3 py-2 whitespace-pre-line">
          <strong className="font-semibold">{check.status === "unknown" ? "To check it. " : "Fix. "}</strong>
          <Prose text={check.fix} />
        </p>
      )}
      {check.checks.length > 1 && (
        <Paragraph
          className="text-muted text-xs"
          text={`Not checked: ${check.checks.map(({ title }) => title).join(" · ")}`}
        />
      )}
      {calls.length > 0 && (
        <div className="text-muted flex flex-wrap gap-x-3 gap-y-1 text-xs">
          <span>Evidence:</span>
          {calls.map((call) => (
            <EvidenceDisclosure key={call.id} runId={null} evidence={call} timezone={timezone} />
          ))}
        </div>
      )}
    </li>
  );
}
