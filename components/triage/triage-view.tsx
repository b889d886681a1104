import type { ReactNode } from "react";
import { runJsonPath } from "@/components/api/client";
import { CitedEvidence } from "@/components/evidence/cited-evidence";
import { Card, CardHeading } from "@/components/ui/card";
import { Anchor } from "@/components/ui/link";
import { Notice } from "@/components/ui/tone";
import type { Triage } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { agree, formatCount, plural } from "@/lib/wording/count";
import { describeAlreadyInTable, PARTIAL_TRIAGE } from "@/lib/wording/plan";
import { CauseCard } from "./cause-card";

const CAUSES_SHOWN = 20;

export function TriageView({ run, triage }: { run: Run; triage: Triage }): ReactNode {
  const { topic, records, alreadyInTable, causes } = triage;
  const whole = `${runJsonPath(run.id)}/triage`;
  const figures = [
    [records - alreadyInTable, "not in the table"],
    [alreadyInTable, "already in the table"],
    [causes.length, agree(causes.length, "root cause", "root causes")],
  ] as const;
  return (
    <section aria-label="Dead letters" className="flex flex-col gap-4">
      <Card className="wrap-anywhere">
        <CardHeading aside={<code>{topic}</code>}>{plural(records, "dead letter")} from this window</CardHeading>
        <div className="flex flex-col gap-3">
          <ul aria-label="Totals" className="text-muted flex flex-wrap gap-x-8 gap-y-1">
            {figures.map(([count, label]) => (
              <li key={label}>
                <span className="text-ink text-xl font-bold">{formatCount(count)}</span> {label}
              </li>
            ))}
          </ul>
          {!triage.complete && <Notice tone="warn">{PARTIAL_TRIAGE}</Notice>}
          {alreadyInTable > 0 && <Notice tone="info">{describeAlreadyInTable(alreadyInTable)}</Notice>}
          <CitedEvidence run={run} ids={triage.evidence} />
        </div>
      </Card>
      {causes.slice(0, CAUSES_SHOWN).map((cause, index) => (
        <CauseCard
          key={index}
          cause={cause}
          position={index}
          title={causes.length > 1 ? `Root cause ${index + 1}` : "Root cause"}
          whole={whole}
        />
      ))}
      {causes.length > CAUSES_SHOWN && (
        <Anchor href={whole} className="link text-muted w-fit">
          {plural(causes.length - CAUSES_SHOWN, "smaller cause")} in the JSON
        </Anchor>
      )}
    </section>
  );
}
