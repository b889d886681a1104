import { bucketOf, type Entry } from "@/lib/core/classification";
import { joined, segmentsOf, type Segment } from "@/lib/core/segments";
import { byGravity } from "@/lib/model/accounting";
import { groupBy } from "@/lib/model/grouping";

/**
 * For messages of many rows, whose segments can share an offset. Each message goes under the gravest bucket of its
 * rows, since a range that is to be replayed or looked at must hold every message with a row in trouble.
 */
export function stretchesOf(entries: Entry[]): Segment[] {
  const messages = [...groupBy(entries, ({ partition, start }) => `${partition} ${start}`).values()].flatMap((rows) => {
    const parts = segmentsOf(rows).sort((a, b) => byGravity(a.bucket, b.bucket));
    const [gravest] = parts;
    if (!gravest) return [];
    const counts: Segment["counts"] = {};
    for (const { bucket, records } of parts) counts[bucket] = (counts[bucket] ?? 0) + records;
    return [{ ...gravest, records: counts[bucketOf(gravest)] ?? 0, counts }];
  });
  return joined(messages, (a, b) => a.fate === b.fate && a.method === b.method && !a.firstMs === !b.firstMs);
}
