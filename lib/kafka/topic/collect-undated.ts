import type { TopicBounds } from "@/lib/model/facts/kafka";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import type { Collection } from "../collection";

const TAIL_RECORDS = 5n;
// Before this, a timestamp is unset or in seconds.
const EARLIEST_MS = Date.UTC(2001, 8);
const MOST_AHEAD_MS = 2 * 3_600_000;

/** Marks the partitions whose newest records have timestamps that cannot be true, and so fall in no window. */
export async function withUndated(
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
