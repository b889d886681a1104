import type { Facts } from "@/lib/model/facts";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import type { TopicRecord } from "@/lib/model/facts/records";
import { gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset, minOffset, sizeOf } from "@/lib/model/span";
import type { FetchedRecord } from "../client/source";
import type { Collection } from "../collection";
import type { Spans } from "../topic/collect-records";
import { describer } from "../topic/describe-record";

const MOST_PARTITIONS = 16;
const MOST_BYTES = 32 * 2 ** 20;

export const commitsIn = (facts: Facts): Map<number, bigint> =>
  valueOf(facts.commits)?.[0]?.committed ?? new Map<number, bigint>();

/**
 * The last records that the consumer has passed, since those should have rows. They are neighbours, which is where a
 * field that is not unique repeats. Where it has passed none, the last of all.
 */
export function planSample(facts: Facts, records: number): Spans {
  const [partitions, committed] = [valueOf(facts.bounds)?.partitions ?? [], commitsIn(facts)];
  const upTo = (endOf: (bounds: PartitionBounds) => bigint) =>
    partitions
      .map((bounds) => ({ partition: bounds.partition, start: bounds.logStart, end: endOf(bounds) }))
      .filter((span) => sizeOf(span) > 0)
      .slice(0, MOST_PARTITIONS);
  const passed = upTo(({ partition, highWatermark }) => minOffset(highWatermark, committed.get(partition) ?? 0n));
  const chosen = passed.length > 0 ? passed : upTo(({ highWatermark }) => highWatermark);
  const each = BigInt(Math.ceil(records / Math.max(1, chosen.length)));
  return new Map(
    chosen.map(({ partition, start, end }) => [partition, [{ start: maxOffset(start, end - each), end }]]),
  );
}

/** The sample's records that have a value, with their schemas fetched. The evidence has none of their content. */
export async function readSample(
  { facts, topic, decoder }: Collection,
  count: number,
): Promise<Observed<FetchedRecord[]>> {
  if (!facts.bounds.ok) return facts.bounds;
  const spans = planSample(facts, count);
  if (!topic || spans.size === 0) return observed([], []);
  const records: FetchedRecord[] = [];
  let bytes = 0;
  const read = await topic.read({
    title: "Sampled records",
    spans,
    columns: ["partition", "offset", "timestamp"],
    prepare: decoder.prepare,
    visit: (record) => {
      if (record.value === null || record.aborted || bytes > MOST_BYTES) return null;
      bytes += record.value.length;
      records.push(record);
      return () => [record.partition, record.offset, record.timestampMs];
    },
  });
  if (!read.ok) return read;
  const [failure] = read.value.problems;
  return failure === undefined
    ? observed(records, read.evidence)
    : gap(failure, "Check the brokers' health.", read.evidence);
}

/** Those that should make a row, as a run would see them under the scope's `identity` and `eventTime`. */
export function rowMakers(collection: Collection, records: FetchedRecord[]): TopicRecord[] {
  const describe = describer(collection);
  return records.map((record) => describe(record, false)).filter(({ tombstone, filtered }) => !tombstone && !filtered);
}
