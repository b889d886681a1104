import type { TopicBounds } from "@/lib/model/facts/kafka";
import { gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import type { PartitionSpan } from "@/lib/sources/clickhouse/ledger";
import type { TopicReader } from "@/lib/sources/kafka/source";

/** New traffic also takes the ledger past an end that was read earlier, so the ends are read again to be sure. */
export async function offsetsRestarted(
  bounds: Observed<TopicBounds>,
  logged: PartitionSpan[],
  topic: Pick<TopicReader, "bounds"> | null,
  window: { fromMs: number; toMs: number },
): Promise<Observed<boolean>> {
  const reached = new Map<number, bigint>();
  for (const { partition, end } of logged) reached.set(partition, maxOffset(end, reached.get(partition) ?? 0n));
  const beyond = (read: Observed<TopicBounds>): number[] =>
    (valueOf(read)?.partitions ?? [])
      .filter((own) => (reached.get(own.partition) ?? 0n) > own.highWatermark)
      .map(({ partition }) => partition);
  const suspects = beyond(bounds);
  if (!topic || suspects.length === 0) return observed(false, []);
  const later = await topic.bounds(window.fromMs, window.toMs, "End offsets, after the ledger");
  if (!later.ok) return later;
  if (beyond(later).length > 0) return observed(true, later.evidence);
  const unheard = later.value.unreadable.find(({ partition }) => suspects.includes(partition));
  if (!unheard) return observed(false, later.evidence);
  const reason = `The logs go past the end of partition ${unheard.partition}, and may be of an earlier topic. ${unheard.problem}`;
  return gap(reason, "Run again once Kafka answers for that partition.", later.evidence);
}
