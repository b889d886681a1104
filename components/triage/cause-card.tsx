import { Layers2 } from "lucide-react";
import type { ReactNode } from "react";
import { firstRows, fitsList } from "@/components/table/whole-list";
import { Badge } from "@/components/ui/badge";
import { Card, CardHeading } from "@/components/ui/card";
import type { DeadBatch, DeadLetterCause } from "@/lib/model/plan";
import { formatCount, plural } from "@/lib/wording/count";
import { CAUSE_ORIGINS, describeSpan } from "@/lib/wording/plan";
import { BatchesTable, CauseSuspects } from "./cause-tables";
import { SuspectList, SUSPECTS_NOTE } from "./suspect-list";

interface Props {
  cause: DeadLetterCause;
  /** Its place among the causes, from 0. */
  position: number;
  title: string;
  /** The address of the JSON that has every cause. */
  whole: string;
}

export function CauseCard({ cause, position, title, whole }: Props): ReactNode {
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
          <BatchesTable
            batches={batches.map(({ partition, firstOffset, lastOffset, records, alreadyInTable }) => ({
              partition,
              firstOffset,
              lastOffset,
              records,
              alreadyInTable,
            }))}
          />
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
