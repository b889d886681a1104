import type { TopicReader } from "@/lib/kafka/client/source";
import type { TopicBounds } from "@/lib/model/facts/kafka";
import type { PartitionSpan } from "@/lib/model/facts/memory";
import { evidenceOf, gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import type { LedgerSubject } from "../client/insert-rows";
import { readInsertedBefore } from "../client/ledger";
import type { TableCollection } from "../client/session";

// How far a producer's clock may be ahead of ClickHouse's before an insert counts as older than its record.
const CLOCK_SKEW_MS = 1000;

/**
 * The last logged offset of each partition that ends before it, as after its offsets started again. New traffic also takes
 * the ledger past an end that was read earlier, so the ends are read again to be sure.
 */
export async function loggedPastEnd(
  bounds: Observed<TopicBounds>,
  logged: PartitionSpan[],
  topic: Pick<TopicReader, "bounds"> | null,
  window: { fromMs: number; toMs: number },
): Promise<Observed<PartitionSpan[]>> {
  const reached = new Map<number, bigint>();
  for (const { partition, end } of logged) reached.set(partition, maxOffset(end, reached.get(partition) ?? 0n));
  const beyond = (read: Observed<TopicBounds>): PartitionSpan[] =>
    (valueOf(read)?.partitions ?? []).flatMap(({ partition, highWatermark }) => {
      const end = reached.get(partition) ?? 0n;
      return end > highWatermark ? [{ partition, start: end - 1n, end }] : [];
    });
  const suspects = beyond(bounds).map(({ partition }) => partition);
  if (!topic || suspects.length === 0) return observed([], []);
  const later = await topic.bounds(window.fromMs, window.toMs, "End offsets, after the ledger");
  if (!later.ok) return later;
  if (beyond(later).length > 0) return observed(beyond(later), later.evidence);
  const unheard = later.value.unreadable.find(({ partition }) => suspects.includes(partition));
  if (!unheard) return observed([], later.evidence);
  const reason = `The logs go past the end of partition ${unheard.partition}, and may be of an earlier topic. ${unheard.problem}`;
  return gap(reason, "Run again once Kafka answers for that partition.", later.evidence);
}

/**
 * A recreated topic that has grown past its old end looks as if the old inserts had written its records. Each of those is
 * older than its oldest record, so only a topic that began within the logs' search needs the question.
 */
export async function insertsPredatingTopic(
  { scope, facts, topic, clickhouse, recorder }: TableCollection,
  subject: LedgerSubject,
): Promise<Observed<PartitionSpan[]>> {
  if (!topic || !facts.bounds.ok) return observed([], []);
  const bounds = await topic.bounds(subject.sinceMs, scope.toMs, "Offsets since the start of the logs' search");
  if (!bounds.ok) return bounds;
  const timesMs = new Map(
    bounds.value.partitions.flatMap(({ partition, oldestMs }) =>
      oldestMs ? [[partition, oldestMs - CLOCK_SKEW_MS]] : [],
    ),
  );
  const older = timesMs.size > 0 ? await readInsertedBefore(clickhouse, subject, timesMs) : observed([], []);
  if (!older.ok) return older;
  const logStarts = new Map(bounds.value.partitions.map(({ partition, logStart }) => [partition, logStart]));
  const retained = older.value
    .map((span) => ({ ...span, start: logStarts.get(span.partition) ?? 0n }))
    .filter(({ start, end }) => start < end);
  if (retained.length > 0) return observed(retained, evidenceOf(older, bounds));
  for (const read of [older, bounds]) recorder.forget(read);
  return observed([], []);
}
