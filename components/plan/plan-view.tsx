import { Check, CircleHelp, TriangleAlert, X } from "lucide-react";
import type { ReactNode } from "react";
import { CitedEvidence } from "@/components/evidence/cited-evidence";
import { Time } from "@/components/shell/time";
import { fitsList } from "@/components/table/whole-list";
import { SuspectList, SUSPECTS_NOTE } from "@/components/triage/suspect-list";
import { SuspectsTable } from "@/components/triage/suspects-table";
import { Badge } from "@/components/ui/badge";
import { Card, CardHeading } from "@/components/ui/card";
import { Notice } from "@/components/ui/tone";
import { Prose } from "@/components/ui/prose";
import type { Plan } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { plural } from "@/lib/wording/count";
import { ONGOING_LABELS, recoverableShares, REPLAY_SOURCE_LABELS } from "@/lib/wording/plan";
import { PlanLists } from "./plan-lists";
import { PlanSteps } from "./plan-steps";

const ONGOING_LOOKS = {
  yes: { tone: "bad", icon: X },
  no: { tone: "good", icon: Check },
  unknown: { tone: "neutral", icon: CircleHelp },
} as const;

interface Props {
  run: Run;
  plan: Plan;
}

export function PlanView({ run, plan }: Props): ReactNode {
  // Lists go beside the steps. Tables need the whole width.
  const beside = fitsList(plan.suspects) && fitsList(plan.ranges);
  return (
    <section aria-label="Recovery plan" className="flex flex-col gap-4 wrap-anywhere">
      <div className="grid grid-cols-1 gap-4 lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]">
        <Ongoing run={run} plan={plan} />
        <Recoverable run={run} plan={plan} />
      </div>
      <Warnings warnings={plan.warnings} />
      <div
        className={`grid grid-cols-1 items-start gap-4 empty:hidden ${beside ? "lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]" : ""}`}
      >
        {plan.steps.length > 0 && <PlanSteps runId={run.id} steps={plan.steps} />}
        <div className="flex min-w-0 flex-col gap-4 empty:hidden">
          {plan.suspects.length > 0 && (
            <Card aria-label="Records to mend">
              <CardHeading>Records to mend</CardHeading>
              {fitsList(plan.suspects) ? (
                <SuspectList suspects={plan.suspects} />
              ) : (
                <SuspectsTable rows={plan.suspects} />
              )}
              <p className="text-muted mt-3 text-xs">{SUSPECTS_NOTE}</p>
            </Card>
          )}
          <PlanLists run={run} plan={plan} />
        </div>
      </div>
    </section>
  );
}

function Ongoing({ run, plan: { ongoing } }: Props): ReactNode {
  return (
    <Card aria-label="Is it still happening?" className="flex flex-col gap-2">
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
        <h2 className="text-base font-semibold">Is it still happening?</h2>
        <Badge {...ONGOING_LOOKS[ongoing.answer]}>{ONGOING_LABELS[ongoing.answer]}</Badge>
        <span className="text-muted text-xs sm:ml-auto">At the time of the run</span>
      </div>
      <p className="text-muted">
        <Prose text={ongoing.detail} />
      </p>
      <CitedEvidence run={run} ids={ongoing.evidence} />
    </Card>
  );
}

function Recoverable({ run, plan }: Props): ReactNode {
  const shares = recoverableShares(plan, run).map((share) => {
    const ends = plan.ranges.flatMap(({ source, until }) => (source === share.source && until !== null ? until : []));
    return { ...share, until: share.source === "upstream" ? null : (ends.sort()[0] ?? null) };
  });
  return (
    <Card aria-label="What can be recovered" className="flex flex-col gap-2">
      <h2 className="text-base font-semibold">What can be recovered</h2>
      {shares.length === 0 && <p className="text-muted">There is nothing to replay.</p>}
      {shares.map(({ source, records, deadline, until }) => (
        <p key={source}>
          <span className="font-semibold">
            {plural(records, run.unit ?? "record")} from {REPLAY_SOURCE_LABELS[source]}.
          </span>{" "}
          <span className="text-muted">
            {until === null ? (
              deadline
            ) : (
              <>
                Kept until about <Time at={until} zone={run.timezone} />.
              </>
            )}
          </span>
        </p>
      ))}
    </Card>
  );
}

function Warnings({ warnings }: Pick<Plan, "warnings">): ReactNode {
  if (warnings.length === 0) return null;
  return (
    <ul aria-label="Warnings" className="flex flex-col gap-2">
      {warnings.map(({ summary, detail }, index) => (
        <li key={index}>
          <Notice tone="warn">
            <div className="flex gap-2.5 py-1 sm:px-2">
              <TriangleAlert role="img" aria-label="Warning:" className="mt-0.5 size-4 shrink-0" />
              <div className="max-w-5xl min-w-0">
                <p className="font-semibold">
                  <Prose text={summary} />
                </p>
                <p className="mt-0.5 whitespace-pre-line empty:hidden">
                  <Prose text={detail} />
                </p>
              </div>
            </div>
          </Notice>
        </li>
      ))}
    </ul>
  );
}
