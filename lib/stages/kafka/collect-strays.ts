import type { PartitionBounds, TopicBounds } from "@/lib/model/facts/kafka";
import { evidenceOf, gap, observed, type Observed } from "@/lib/model/observed";
import { minOffset, sizeOf, unite } from "@/lib/model/span";
import type { TopicReader } from "@/lib/sources/kafka/source";

const PROBE_RECORDS = 200n;
const TAIL_RECORDS = 5n;
const MOST_ROUNDS = 5;
// Producers' clocks always differ a little. A record that misses the cut by less is simply in the next window.
const ORDINARY_SKEW_MS = 60_000;

/** For each partition, the offset after the last stray among the records that follow its cut and those at its end. */
async function probe(
  topic: Pick<TopicReader, "read">,
  partitions: PartitionBounds[],
  window: { fromMs: number; toMs: number },
): Promise<Observed<Map<number, bigint>>> {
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
  const [problem] = read.value.problems;
  if (problem === undefined) return observed(ends, read.evidence);
  const remedy = "Check that the brokers are up and that Rowtrace's user may read the topic, then run again.";
  return gap(
    `The records after the window could not be read, so its end is not sure. ${problem}`,
    remedy,
    read.evidence,
  );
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
  const partitions = bounds.value.partitions.map((own) => ({ ...own }));
  const evidence = [...bounds.evidence];
  let open = partitions;
  for (let round = 1; ; round++) {
    open = open.filter(({ windowEnd, highWatermark }) => sizeOf({ start: windowEnd, end: highWatermark }) > 1);
    if (open.length === 0) return observed({ ...bounds.value, partitions }, evidence);
    const found = await probe(topic, open, window);
    if (!found.ok) return found;
    evidence.push(...evidenceOf(found));
    open = open.filter(({ partition }) => found.value.has(partition));
    for (const own of open) {
      own.windowEnd = round < MOST_ROUNDS ? (found.value.get(own.partition) ?? own.windowEnd) : own.highWatermark;
      own.extended = true;
    }
  }
}
