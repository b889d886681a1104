import type { ReactNode } from "react";
import { viewPath } from "@/components/run/views";
import { Card, CardHeading } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { groupBy, sumOf } from "@/lib/model/grouping";
import type { MissingRange } from "@/lib/model/incident";
import { formatCount, listed } from "@/lib/wording/count";

const MOST_RANGES_NAMED = 4;

const nameOf = ({ topic, partition, firstOffset, lastOffset }: MissingRange): string =>
  `${topic}-${partition} at ${firstOffset === lastOffset ? firstOffset : `${firstOffset} to ${lastOffset}`}`;

/** No one run need have seen all that is missing, so each part leads to the plan of the run that saw it last. */
export function StillMissingCard({ ranges }: { ranges: MissingRange[] }): ReactNode {
  return (
    <Card aria-label="Still missing">
      <CardHeading>Still missing</CardHeading>
      <ul>
        {[...groupBy(ranges, ({ runId }) => runId)].map(([runId, own]) => (
          <li key={runId} className="flex items-baseline gap-x-4 border-t py-2.5 last:pb-0">
            <span className="font-semibold tabular-nums">{formatCount(sumOf(own, ({ records }) => records))}</span>
            <span className="text-muted min-w-0 grow wrap-anywhere">{listed(own.map(nameOf), MOST_RANGES_NAMED)}</span>
            <Link href={viewPath(runId, "plan")} className="link shrink-0 font-medium">
              Recovery plan
            </Link>
          </li>
        ))}
      </ul>
    </Card>
  );
}
