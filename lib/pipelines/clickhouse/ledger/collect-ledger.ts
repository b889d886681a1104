import { positionIn } from "@/lib/core/consumer-position";
import type { TopicReader } from "@/lib/kafka/client/source";
import type { TopicBounds } from "@/lib/model/facts/kafka";
import type { Ledger } from "@/lib/model/facts/ledger";
import type { PartitionSpan } from "@/lib/model/facts/memory";
import { byPartition, greatest } from "@/lib/model/grouping";
import { evidenceOf, gap, observed, valueOf, type Known, type Observed } from "@/lib/model/observed";
import { maxOffset, minOffset } from "@/lib/model/span";
import { listAttempts } from "../client/attempts";
import type { LedgerCollection } from "../client/insert-rows";
import { readEdges, readInsertedBefore, readIsCreationLogged, searchIn, type LedgerRanges } from "../client/ledger";
import { clipped, fewSpans, spansOfInterest } from "../partition-spans";
import { traceAsyncInserts } from "./collect-async";
import { logsOfHolders } from "./coverage-gaps";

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
async function insertsPredatingTopic(collection: LedgerCollection): Promise<Observed<PartitionSpan[]>> {
  const { scope, facts, topic, clickhouse, recorder, subject } = collection;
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

const DAY_MS = 86_400_000;

/**
 * A producer whose clock is hours ahead has its records inserted before the time that is searched. So offsets that come
 * before every logged insert count as never sent only once the older logs show where the inserts stood.
 */
async function offsetsBeforeSearch(
  { scope, facts, clickhouse, table, subject }: LedgerCollection,
  logged: PartitionSpan[],
): Promise<{ spans: PartitionSpan[]; evidence: string[] }> {
  const own = byPartition(logged);
  const heads = (valueOf(facts.bounds)?.partitions ?? []).flatMap(({ partition, windowStart: start, windowEnd }) => {
    const passed = minOffset(windowEnd, positionIn(partition, facts) ?? windowEnd);
    const end = (own.get(partition) ?? []).reduce((first, span) => minOffset(first, span.start), passed);
    return logged.length > 0 && start < end ? [{ partition, start, end }] : [];
  });
  if (heads.length === 0) return { spans: [], evidence: [] };
  const partitions = heads.map(({ partition }) => partition);
  const edges = await readEdges(clickhouse, subject, scope, partitions);
  const logsSinceMs =
    greatest(logsOfHolders(facts).map(({ queryLogSinceMs }) => queryLogSinceMs ?? Infinity)) ?? Infinity;
  const stoodAt = (partition: number): bigint | null =>
    valueOf(edges)?.find((edge) => edge.partition === partition)?.endBeforeWindow ?? null;
  // No zone is a day ahead, and nothing was written to the table before it was made. Its time is in whole seconds.
  const holdsDay = logsSinceMs <= scope.fromMs - DAY_MS;
  const mayHoldLife =
    !holdsDay && logsSinceMs <= table.changedMs + 999 && partitions.some((one) => stoodAt(one) === null);
  const holdsLife = mayHoldLife ? await readIsCreationLogged(clickhouse, subject) : observed(false, []);
  const spans = heads.filter(({ partition, start }) => {
    const stood = stoodAt(partition);
    return !edges.ok || (stood === null ? !holdsDay && !valueOf(holdsLife) : stood > start);
  });
  return { spans, evidence: evidenceOf(edges, holdsLife) };
}

/** Lists the inserts that the ranges leave in doubt, and works out what else limits the logs' word. */
export async function readLedger(collection: LedgerCollection, ranges: Known<LedgerRanges>): Promise<Observed<Ledger>> {
  const { facts, clickhouse, subject } = collection;
  const { written, irregular } = ranges.value;
  const logged = [...written, ...irregular];
  const pastEnd = await loggedPastEnd(facts.bounds, logged, collection.topic, collection.scope);
  if (!pastEnd.ok) return { ...pastEnd, evidence: evidenceOf(pastEnd, ranges) };
  const restarted = pastEnd.value.length > 0;
  const earlier = await listAttempts(
    clickhouse,
    searchIn(ranges.value, subject, pastEnd.value),
    "Inserts past the end",
  );
  const restartedAfterMs = greatest((valueOf(earlier)?.attempts ?? []).map(({ startedMs }) => startedMs));
  const predating = logged.length > 0 ? await insertsPredatingTopic(collection) : observed([], []);
  if (!predating.ok) return { ...predating, evidence: evidenceOf(predating, ranges) };
  const repeated = written.filter((range) => range.times > 1);
  const suspect = restarted ? logged : [...irregular, ...repeated, ...predating.value];
  const doubtful = fewSpans(facts.bounds.ok ? clipped(spansOfInterest(facts), suspect) : suspect);
  const listed = await listAttempts(clickhouse, searchIn(ranges.value, subject, doubtful), "Irregular inserts");
  const evidence = evidenceOf(pastEnd, predating, ranges, listed, earlier);
  if (!listed.ok) return { ...listed, evidence };
  const { complete } = listed.value;
  const traced = await traceAsyncInserts(collection, listed.value.attempts);
  const unsearched = await offsetsBeforeSearch(collection, logged);
  const ledger: Ledger = {
    sinceMs: subject.sinceMs,
    untilMs: subject.untilMs,
    // After a restart only its own insert says whether a range is of these records or of older ones.
    written: (restarted || predating.value.length > 0) && !complete ? [] : written,
    anyInsert: logged.length > 0,
    doubtful,
    attempts: traced.attempts,
    attemptsComplete: complete,
    offsetsRestarted: restarted,
    ...(restartedAfterMs !== null && { restartedAfterMs }),
    ...(predating.value.length > 0 && { predating: predating.value }),
    ...(unsearched.spans.length > 0 && { unsearched: unsearched.spans }),
  };
  return observed(ledger, [...evidence, ...traced.evidence, ...unsearched.evidence]);
}
