import type { Facts } from "@/lib/model/facts";
import type { Silence } from "@/lib/model/facts/brokers";
import type { PartitionBounds, TimeMark } from "@/lib/model/facts/kafka";
import { greatest, groupBy, sumOf } from "@/lib/model/grouping";
import { evidenceOf, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset, sizeOf, type Span } from "@/lib/model/span";
import type { FoundMark, TopicReader } from "../client/source";
import type { Collection } from "../collection";
import { requireWhole } from "../topic/collect-records";
import { displacedIn, LEAST_MISSED } from "../topic/traffic";

const MOST_PARTITIONS = 64;
const SLICES = 6;
const SHORTEST_PAUSE_BINS = 3;
// Enough to get past the markers at the end of a transaction.
const TAIL_OFFSETS = 3n;

type Offsets = TimeMark["offsets"];
type MarkAt = (atMs: number) => Promise<FoundMark>;

/** A partition stood at `offset` until `until`, or to the window's end where that is null. */
interface Standstill {
  partition: number;
  offset: bigint;
  until: TimeMark | null;
}

const countIn = ({ windowStart: start, windowEnd: end }: PartitionBounds): number => sizeOf({ start, end });

function between(from: Offsets, to: Offsets): Map<number, number> {
  return new Map([...to].map(([partition, end]) => [partition, sizeOf({ start: from.get(partition) ?? end, end })]));
}

/** The longest run of the chart's bins without a record, among those that records follow. */
function longestPause({ partition, windowEnd }: PartitionBounds, marks: TimeMark[]): Standstill[] {
  const [longest] = [...groupBy(marks, ({ offsets }) => offsets.get(partition) ?? windowEnd)]
    .filter(([offset, same]) => offset > 0n && offset < windowEnd && same.length > SHORTEST_PAUSE_BINS)
    .sort(([, a], [, b]) => b.length - a.length);
  return longest ? [{ partition, offset: longest[0], until: longest[1].at(-1) ?? null }] : [];
}

/** In a wide topic, those that lost a replica come first, and then those that received least. */
function standstillsIn(facts: Facts, partitions: PartitionBounds[]): Standstill[] {
  if (partitions.length < 2 || sumOf(partitions, countIn) < LEAST_MISSED) return [];
  const displaced = displacedIn(facts);
  const rank = ({ partition }: PartitionBounds): number => (displaced.has(partition) ? 0 : 1);
  return partitions
    .filter(({ windowEnd }) => windowEnd > 0n)
    .sort((a, b) => rank(a) - rank(b) || countIn(a) - countIn(b))
    .slice(0, MOST_PARTITIONS)
    .flatMap((own) => [
      { partition: own.partition, offset: own.windowEnd, until: null },
      ...longestPause(own, valueOf(facts.timeMarks) ?? []),
    ]);
}

/** The time of the last record before each standstill. */
async function lastRecords(
  topic: TopicReader,
  partitions: PartitionBounds[],
  standstills: Standstill[],
): Promise<Observed<Map<Standstill, number>>> {
  const times = new Map<Standstill, number>();
  if (standstills.length === 0) return observed(times, []);
  const byPartition = groupBy(standstills, ({ partition }) => partition);
  const spans = partitions.flatMap(({ partition, logStart }): [number, Span[]][] => {
    const tails = (byPartition.get(partition) ?? [])
      .filter(({ offset }) => offset > logStart)
      .map(({ offset }) => ({ start: maxOffset(logStart, offset - TAIL_OFFSETS), end: offset }));
    return tails.length > 0 ? [[partition, tails]] : [];
  });
  const read = await topic.read({
    title: "Last record times",
    spans: new Map(spans),
    columns: ["partition", "offset", "timestamp"],
    visit: ({ partition, offset, timestampMs }) => {
      for (const standstill of byPartition.get(partition) ?? []) {
        if (offset < standstill.offset && offset >= standstill.offset - TAIL_OFFSETS)
          times.set(standstill, Math.max(timestampMs, times.get(standstill) ?? 0));
      }
      return () => [partition, offset, new Date(timestampMs).toISOString()];
    },
  });
  const remedy = "Check that the brokers are up and that Rowtrace's user may read the topic.";
  return mapObserved(requireWhole(read, remedy), () => times);
}

/** Looks back for as long as the silence lasted, or to the topic's first record in that time. */
async function slicesBefore(markAt: MarkAt, sinceMs: number, lengthMs: number): Promise<Map<number, number>[]> {
  const startMs = Math.min(sinceMs, (await markAt(sinceMs - lengthMs)).firstRecordMs ?? sinceMs);
  const timeOf = (index: number): number => startMs + ((sinceMs + 1 - startMs) * index) / SLICES;
  const marks = await Promise.all(Array.from({ length: SLICES + 1 }, (_, index) => markAt(timeOf(index))));
  return marks.slice(1).map((mark, index) => between(marks[index]?.offsets ?? mark.offsets, mark.offsets));
}

export async function collectSilences(
  { scope, facts }: Collection,
  topic: TopicReader,
  partitions: PartitionBounds[],
): Promise<Observed<Silence[]>> {
  const standstills = standstillsIn(facts, partitions);
  const last = await lastRecords(topic, partitions, standstills);
  if (!last.ok) return last;
  const { fromMs, toMs } = scope;
  const earlierMs = fromMs - (toMs - fromMs);
  const ends: Offsets = new Map(partitions.map(({ partition, windowEnd }) => [partition, windowEnd]));
  const logStarts = new Map(partitions.map(({ partition, logStart }) => [partition, logStart]));
  // A window can reach far past the traffic, so a silence ends with the topic's last record where that is known.
  const latestMs = partitions.length <= MOST_PARTITIONS ? greatest([...last.value.values()]) : null;
  const endMs = Math.min(toMs, latestMs ?? facts.nowMs);

  const measure = async (markAt: MarkAt, standstill: Standstill): Promise<Silence[]> => {
    const { partition, offset, until } = standstill;
    const sinceMs = last.value.get(standstill) ?? null;
    // Records that are still held and could not be read, such as a compacted stretch, give nothing to go by.
    if (sinceMs === null && offset > (logStarts.get(partition) ?? 0n)) return [];
    const start = (await markAt(sinceMs === null ? fromMs : sinceMs + 1)).offsets;
    const during = between(start, until?.offsets ?? ends);
    if (sumOf([...during.values()], (count) => count) < LEAST_MISSED) return [];
    const untilMs = until?.atMs ?? endMs;
    const before =
      sinceMs === null
        ? [new Map([...start].map(([id, reached]) => [id, Number(reached)]))]
        : await slicesBefore(markAt, sinceMs, untilMs - sinceMs);
    return [{ partition, sinceMs, untilMs, resumed: until !== null, during, before }];
  };

  const times = [earlierMs, fromMs, toMs];
  const found = await topic.searchByTime("Traffic per partition", times, partitions, async (markAt) => {
    const { offsets } = await markAt(earlierMs);
    const value: Silence[] = [];
    for (const standstill of standstills) value.push(...(await measure(markAt, standstill)));
    const rows = partitions.map((own) => {
      const { partition, windowStart, windowEnd, highWatermark } = own;
      const final = standstills.find((one) => one.partition === partition && one.until === null);
      const lastMs = final && last.value.get(final);
      const silence = value.find((one) => one.partition === partition && !one.resumed);
      return [
        partition,
        sizeOf({ start: offsets.get(partition) ?? windowStart, end: windowStart }),
        countIn(own),
        sizeOf({ start: windowEnd, end: highWatermark }),
        lastMs === undefined ? null : new Date(lastMs).toISOString(),
        silence ? sumOf([...silence.during.values()], (count) => count) : null,
      ];
    });
    const columns = ["partition", "as long before", "in the window", "after it", "last record", "the others since"];
    return { value, columns, rows };
  });
  return { ...found, evidence: evidenceOf(found, last) };
}
