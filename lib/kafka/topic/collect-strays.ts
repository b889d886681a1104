import type { PartitionBounds, TopicBounds } from "@/lib/model/facts/kafka";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import { minOffset, sizeOf, subtract, unite } from "@/lib/model/span";
import type { TopicReader } from "../client/source";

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
