import { Layers2 } from "lucide-react";
import type { ReactNode } from "react";
import { Badge } from "@/components/ui/badge";
import { Card, CardHeading } from "@/components/ui/card";
import type { DeadBatch, DeadLetterCause } from "@/lib/model/triage";
import { formatCount, plural } from "@/lib/wording/count";
import { describeSpan } from "@/lib/wording/journey";
import { CAUSE_ORIGINS } from "@/lib/wording/triage";
import { SuspectList, SUSPECTS_NOTE } from "./suspect-list";

const BATCHES_SHOWN = 20;
const SUSPECTS_SHOWN = 3;

interface Props {
  cause: DeadLetterCause;
  title: string;
  /** The address of the JSON that has what the card leaves out. */
  whole: string;
}

export function CauseCard({ cause, title, whole }: Props): ReactNode {
  const batches = cause.batches.slice(0, BATCHES_SHOWN);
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
        <ul aria-label="Batches">
          {batches.map((batch, index) => (
            <BatchItem key={index} batch={batch} whole={whole} />
          ))}
        </ul>
        {batches.some(({ suspects }) => suspects.length > 0) && (
          <p className="text-muted mt-3 text-xs">{SUSPECTS_NOTE}</p>
        )}
        {cause.batchCount > batches.length && (
          <p className="text-muted mt-3 border-t pt-3 text-xs">
            And {plural(cause.batchCount - batches.length, "more batch", "more batches")}.{" "}
            <a href={whole} className="link">
              The JSON lists {formatCount(cause.batches.length)}
            </a>
            .
          </p>
        )}
      </div>
    </Card>
  );
}

function BatchItem({ batch, whole }: { batch: DeadBatch; whole: string }): ReactNode {
  return (
    <li className="flex flex-col gap-2 border-t py-3 last:pb-0">
      <p className="flex flex-wrap items-center gap-x-2 gap-y-1">
        <span className="font-semibold">{plural(batch.records, "record")}</span>{" "}
        <span className="text-muted">from {describeSpan(batch)}</span>
        <InTableBadge count={batch.alreadyInTable} />
      </p>
      <SuspectList suspects={batch.suspects} most={SUSPECTS_SHOWN} whole={whole} />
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
