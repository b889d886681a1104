import type { ReactNode } from "react";
import { Layers2 } from "lucide-react";
import { runJsonPath } from "@/components/api/client";
import { CitedEvidence } from "@/components/evidence/cited-evidence";
import { BatchesTable, CauseSuspects } from "@/components/plan/tables";
import { firstRows, fitsList } from "@/components/table/whole-list";
import { Badge } from "@/components/ui/badge";
import { Card, CardHeading } from "@/components/ui/card";
import { Anchor } from "@/components/ui/link";
import { Notice } from "@/components/ui/tone";
import type { DeadBatch, DeadLetterCause, Triage } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { agree, formatCount, plural } from "@/lib/wording/count";
import { CAUSE_ORIGINS, describeAlreadyInTable, describeSpan, PARTIAL_TRIAGE } from "@/lib/wording/plan";
import { SuspectList, SUSPECTS_NOTE } from "./suspect-list";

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
          title={`Root cause${causes.length > 1 ? ` ${index + 1}` : ""}${cause.topic ? `, in ${cause.topic}` : ""}`}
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

interface Props {
  cause: DeadLetterCause;
  /** Its place among the causes, from 0. */
  position: number;
  title: string;
  /** The address of the JSON that has every cause. */
  whole: string;
}

function CauseCard({ cause, position, title, whole }: Props): ReactNode {
  const { batches } = cause;
  const suspects = batches.flatMap((batch) => batch.suspects);
  const listed = fitsList(batches) && fitsList(suspects);
  return (
    <Card aria-label={title} className="grid grid-cols-1 gap-x-8 gap-y-4 wrap-anywhere lg:grid-cols-2">
      <div className="min-w-0">
        <CardHeading aside={CAUSE_ORIGINS[cause.takenFrom]}>{title}</CardHeading>
        <p className="bg-sunken rounded-lg px-3 py-2 font-mono text-xs leading-5 whitespace-pre-wrap">{cause.cause}</p>
        <p className="text-muted mt-3 flex flex-wrap items-center gap-2">
          {plural(cause.records, "record")} in {plural(cause.batchCount, "batch", "batches")}
          <InTableBadge count={cause.alreadyInTable} />
        </p>
      </div>
      <div className="min-w-0">
        <h3 className="mb-3 text-base font-semibold">Batches</h3>
        {listed ? (
          <ul aria-label="Batches">
            {batches.map((batch, index) => (
              <BatchItem key={index} batch={batch} />
            ))}
          </ul>
        ) : (
          // What the table is given goes to the browser, and the suspects have a table of their own.
          <BatchesTable batches={batches.map((batch) => ({ ...batch, suspects: [] }))} />
        )}
        {listed && suspects.length > 0 && <p className="text-muted mt-3 text-xs">{SUSPECTS_NOTE}</p>}
        {cause.batchCount > batches.length && (
          <p className="text-muted mt-3 text-xs">
            A run keeps the first {formatCount(batches.length)} batches of a cause. The recovery plan has every range
            that is missing.
          </p>
        )}
      </div>
      {!listed && suspects.length > 0 && (
        <div className="flex min-w-0 flex-col gap-3 lg:col-span-2">
          <h3 className="text-base font-semibold">{plural(suspects.length, "suspect")}</h3>
          <CauseSuspects whole={whole} position={position} first={firstRows(suspects)} />
          <p className="text-muted text-xs">{SUSPECTS_NOTE}</p>
        </div>
      )}
    </Card>
  );
}

function BatchItem({ batch }: { batch: DeadBatch }): ReactNode {
  return (
    <li className="flex flex-col gap-2 border-t py-3 last:pb-0">
      <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <span className="font-semibold">{plural(batch.records, "record")}</span>{" "}
        <span className="text-muted">from {describeSpan(batch)}</span>
        <InTableBadge count={batch.alreadyInTable} />
      </p>
      <SuspectList suspects={batch.suspects} />
    </li>
  );
}

function InTableBadge({ count }: { count: number }): ReactNode {
  if (count === 0) return null;
  return (
    <Badge tone="info" icon={Layers2}>
      {formatCount(count)} already in the table
    </Badge>
  );
}
