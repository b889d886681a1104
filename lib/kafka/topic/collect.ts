import type { Facts } from "@/lib/model/facts";
import type { PartitionBounds, TopicBounds } from "@/lib/model/facts/kafka";
import { evidenceOf, gap, observed, type Gap, type Observed } from "@/lib/model/observed";
import { maxOffset, minOffset, sizeOf, subtract, unite } from "@/lib/model/span";
import type { TopicReader } from "../client/source";
import type { Collection } from "../collection";
import { takeInEdges } from "./collect-edges";

const PROBE_RECORDS = 200n;
const TAIL_RECORDS = 5n;
const MOST_ROUNDS = 5;
// Producers' clocks always differ a little. A record that misses the cut by less is simply in the next window.
const ORDINARY_SKEW_MS = 60_000;
// Before this, a timestamp is unset or in seconds.
const EARLIEST_MS = Date.UTC(2001, 8);
const MOST_AHEAD_MS = 2 * 3_600_000;
const MOST_BINS = 40;
const BIN_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];

/** For each partition, the offset after the last stray among the records that follow its cut and those at its end. */
async function probe(
  topic: Pick<TopicReader, "read">,
  partitions: PartitionBounds[],
  window: { fromMs: number; toMs: number },
): Promise<Observed<{ ends: Map<number, bigint>; unreadable: TopicBounds["unreadable"] }>> {
  const spans = partitions.map(({ partition, windowEnd, highWatermark }) => {
    const next = { start: windowEnd, end: minOffset(highWatermark, windowEnd + PROBE_RECORDS) };
    const tail = { start: highWatermark - minOffset(TAIL_RECORDS, highWatermark - windowEnd), end: highWatermark };
    return [partition, unite([next, tail])] as const;
  });
  const latestMs = new Map<number, number>();
  const ends = new Map<number, bigint>();
  const read = await topic.read({
    title: "Timestamps after the window",
    spans: new Map(spans),
    columns: ["partition", "offset", "timestamp inside the window"],
    visit: ({ partition, offset, timestampMs }) => {
      const aheadMs = Math.max(timestampMs, latestMs.get(partition) ?? window.toMs);
      latestMs.set(partition, aheadMs);
      if (timestampMs < window.fromMs || timestampMs >= Math.min(window.toMs, aheadMs - ORDINARY_SKEW_MS)) return null;
      ends.set(partition, offset + 1n);
      return () => [partition, offset, new Date(timestampMs).toISOString()];
    },
  });
  if (!read.ok) return read;
  const unreadable =
    read.value.problems.length === 0
      ? []
      : spans.flatMap(([partition, wanted]) => {
          if (subtract(wanted, read.value.read.get(partition) ?? []).length === 0) return [];
          const cause = read.value.problems.find((problem) => problem.startsWith(`Partition ${partition}:`)) ?? "";
          return [
            { partition, problem: `The records after the window could not be read, so its end is not sure. ${cause}` },
          ];
        });
  return observed({ ends, unreadable }, read.evidence);
}

/**
 * A window ends at the first record stamped after it. One record from a clock that runs ahead would so hide all that
 * follow it, and the end is moved past any of those that belong in the window.
 */
export async function takeInStrays(
  topic: Pick<TopicReader, "read">,
  bounds: Observed<TopicBounds>,
  window: { fromMs: number; toMs: number },
): Promise<Observed<TopicBounds>> {
  if (!bounds.ok) return bounds;
  let partitions = bounds.value.partitions.map((own) => ({ ...own }));
  const unreadable = [...bounds.value.unreadable];
  const evidence = [...bounds.evidence];
  let open = partitions;
  for (let round = 1; ; round++) {
    open = open.filter(({ windowEnd, highWatermark }) => sizeOf({ start: windowEnd, end: highWatermark }) > 1);
    if (open.length === 0) return observed({ partitions, unreadable }, evidence);
    const found = await probe(topic, open, window);
    if (!found.ok) return found;
    evidence.push(...evidenceOf(found));
    unreadable.push(...found.value.unreadable);
    partitions = partitions.filter((own) => !unreadable.some(({ partition }) => partition === own.partition));
    open = partitions.filter(({ partition }) => found.value.ends.has(partition));
    for (const own of open) {
      own.windowEnd = round < MOST_ROUNDS ? (found.value.ends.get(own.partition) ?? own.windowEnd) : own.highWatermark;
      own.extended = true;
    }
  }
}

/** Marks the partitions whose newest records have timestamps that cannot be true, and so fall in no window. */
async function withUndated(
  { topic, scope, facts, recorder }: Collection,
  bounds: Observed<TopicBounds>,
): Promise<Observed<TopicBounds>> {
  if (!bounds.ok || !topic) return bounds;
  // Where offsets say where the window begins, it holds what came since, whatever the timestamps.
  const pinned = new Set(
    scope.edges?.partitions.flatMap(({ partition, first }) => (first === null ? [] : [partition])),
  );
  const tails = bounds.value.partitions.flatMap(
    ({ partition, logStart, windowStart, windowEnd, highWatermark: end }) => {
      const start = maxOffset(windowStart === end ? logStart : windowEnd, end - TAIL_RECORDS);
      return start < end && !pinned.has(partition) ? [[partition, [{ start, end }]] satisfies [number, unknown]] : [];
    },
  );
  if (tails.length === 0) return bounds;
  const undated = new Map<number, boolean>();
  const read = await topic.read({
    title: "Newest timestamps",
    spans: new Map(tails),
    columns: ["partition", "offset", "timestamp"],
    visit: ({ partition, offset, timestampMs }) => {
      const isWrong = timestampMs < EARLIEST_MS || timestampMs > facts.nowMs + MOST_AHEAD_MS;
      undated.set(partition, isWrong && undated.get(partition) !== false);
      return () => [partition, offset, timestampMs];
    },
  });
  if (![...undated.values()].includes(true)) {
    recorder.forget(read);
    return bounds;
  }
  const partitions = bounds.value.partitions.map((own) =>
    undated.get(own.partition) ? { ...own, undated: true as const } : own,
  );
  return observed({ ...bounds.value, partitions }, evidenceOf(bounds, read));
}

type TopicFacts = Pick<Facts, "layout" | "topicSettings" | "bounds" | "timeMarks">;

/** The start of each bin of the chart. All but the first fall on round times. */
function binStarts(fromMs: number, toMs: number): number[] {
  const stepMs = 1000 * (BIN_SECONDS.find((seconds) => (toMs - fromMs) / (1000 * seconds) <= MOST_BINS) ?? 86_400);
  const starts = [fromMs];
  for (let atMs = fromMs - (fromMs % stepMs) + stepMs; atMs < toMs; atMs += stepMs) starts.push(atMs);
  return starts;
}

export async function collectTopic(collection: Collection): Promise<TopicFacts> {
  const { scope, facts, topic } = collection;
  const without = (missing: Gap): TopicFacts => ({
    layout: missing,
    topicSettings: missing,
    bounds: missing,
    timeMarks: missing,
  });
  if (!topic && !facts.topicCount.ok && facts.target.subscription) return without(facts.topicCount);
  if (!topic) {
    const why = facts.connectorSettings.ok ? "" : ` ${facts.connectorSettings.reason}`;
    return without(gap(`The topic could not be found from the connector.${why}`, "Name it in `kafka.topic`."));
  }
  const layout = await topic.layout();
  if (!layout.ok) return without(layout);
  if (!layout.value.exists) {
    return { ...without(gap("The topic does not exist.", "Check `kafka.topic`.", layout.evidence)), layout };
  }
  const [topicSettings, cut] = await Promise.all([topic.settings(), topic.bounds(scope.fromMs, scope.toMs)]);
  const here = { topic: facts.target.topic, clusterId: layout.value.clusterId ?? null };
  const edged = await takeInEdges(topic, cut, scope.edges, here);
  const bounds =
    scope.toMs > scope.fromMs ? await withUndated(collection, await takeInStrays(topic, edged, scope)) : edged;
  const timeMarks = bounds.ok
    ? await topic.timeMarks(binStarts(scope.fromMs, scope.toMs), bounds.value.partitions)
    : bounds;
  return { layout, topicSettings, bounds, timeMarks };
}
