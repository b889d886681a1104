import type { ReactNode } from "react";
import { viewPath } from "@/components/run/views";
import { Card, CardHeading } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { groupBy, sumOf } from "@/lib/model/grouping";
import type { MissingRange } from "@/lib/model/incident";
import { plural } from "@/lib/wording/count";

const MOST_RANGES_NAMED = 4;

const nameOf = ({ topic, partition, firstOffset, lastOffset }: MissingRange): string =>
  `${topic}, partition ${partition}, ${firstOffset === lastOffset ? `offset ${firstOffset}` : `offsets ${firstOffset} to ${lastOffset}`}`;

/** No one run need have seen all that is missing, so each part leads to the plan of the run that saw it last. */
export function StillMissingCard({ ranges }: { ranges: MissingRange[] }): ReactNode {
  return (
    <Card aria-label="Still missing">
      <CardHeading>Still missing</CardHeading>
      <ul>
        {[...groupBy(ranges, ({ runId }) => runId)].map(([runId, own]) => (
          <li key={runId} className="flex items-baseline gap-x-4 border-t py-2.5 last:pb-0">
            <div className="min-w-0 grow">
              <p className="font-semibold">
                {plural(
                  sumOf(own, ({ records }) => records),
                  "record",
                )}
              </p>
              <ul className="text-muted wrap-anywhere">
                {own.slice(0, MOST_RANGES_NAMED).map((range) => (
                  <li key={nameOf(range)}>{nameOf(range)}</li>
                ))}
                {own.length > MOST_RANGES_NAMED && <li>and {plural(own.length - MOST_RANGES_NAMED, "more range")}</li>}
              </ul>
            </div>
            <Link href={viewPath(runId, "plan")} className="link shrink-0 font-medium">
              Recovery plan
            </Link>
          </li>
        ))}
      </ul>
    </Card>
  );
}
