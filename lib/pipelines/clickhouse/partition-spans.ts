import { mayHaveLostItsHead } from "@/lib/core/window";
import type { Facts } from "@/lib/model/facts";
import type { WrittenRange } from "@/lib/model/facts/ledger";
import type { PartitionSpan } from "@/lib/model/facts/memory";
import { byPartition } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { compareOffsets, overlapOf, overlapping, subtract, unite, type Span } from "@/lib/model/span";

// What lib/model/span does for one partition, for several.

// ClickHouse refuses a query of more than 256 KiB, and a span takes up to 42 bytes of it.
const MOST_SPANS = 5000;

export function without(spans: readonly PartitionSpan[], taken: readonly PartitionSpan[]): PartitionSpan[] {
  const holes = byPartition(taken);
  return [...byPartition(spans)].flatMap(([partition, own]) =>
    subtract(own, holes.get(partition) ?? []).map((span) => ({ ...span, partition })),
  );
}

export const united = (spans: readonly PartitionSpan[]): PartitionSpan[] => without(spans, []);

function meeting(spans: readonly PartitionSpan[]): (item: PartitionSpan) => Span[] {
  const sorted = new Map([...byPartition(spans)].map(([partition, own]) => [partition, unite(own)]));
  return (item) => overlapping(sorted.get(item.partition) ?? [], item);
}

/** The parts of the items that lie in the spans. */
export function clipped<T extends PartitionSpan>(items: readonly T[], spans: readonly PartitionSpan[]): T[] {
  const met = meeting(spans);
  return items.flatMap((item) => met(item).map((span) => ({ ...item, ...overlapOf(item, span) })));
}

/** The items, whole, that have an offset in the spans. */
export function touching<T extends PartitionSpan>(items: readonly T[], spans: readonly PartitionSpan[]): T[] {
  const met = meeting(spans);
  return items.filter((item) => met(item).length > 0);
}

export const inOffsetOrder = (a: PartitionSpan, b: PartitionSpan): number =>
  a.partition - b.partition || compareOffsets(a.start, b.start);

/** Keeps the SQL short: past a few thousand spans, those that lie closest together are replaced by one that holds them. */
export function fewSpans(spans: PartitionSpan[], most: number = MOST_SPANS): PartitionSpan[] {
  const all = united(spans);
  if (all.length <= most) return all;
  const gaps = all.flatMap((span, index) => {
    const before = all[index - 1];
    return before?.partition === span.partition ? [{ span, width: span.start - before.end }] : [];
  });
  const closest = gaps.sort((a, b) => compareOffsets(a.width, b.width)).slice(0, all.length - most);
  const joinsPrevious = new Set(closest.map(({ span }) => span));
  const few: PartitionSpan[] = [];
  for (const span of all) {
    const last = few.at(-1);
    if (last && joinsPrevious.has(span)) last.end = span.end;
    else few.push(span);
  }
  return few;
}

/** Ranges that overlap are cut where their count changes, and their counts added. */
export function addRanges(ranges: WrittenRange[]): WrittenRange[] {
  const partitions = [...byPartition(ranges)].sort(([a], [b]) => a - b);
  return partitions.flatMap(([partition, own]) => {
    const changes = new Map<bigint, number>();
    for (const { start, end, times } of own) {
      changes.set(start, (changes.get(start) ?? 0) + times);
      changes.set(end, (changes.get(end) ?? 0) - times);
    }
    const edges = [...changes].filter(([, change]) => change !== 0).sort(([a], [b]) => compareOffsets(a, b));
    let times = 0;
    return edges.flatMap(([start, change], index) => {
      times += change;
      const end = edges[index + 1]?.[0];
      return times > 0 && end !== undefined ? [{ partition, start, end, times }] : [];
    });
  });
}

/** The window's offsets, from 0 where its start has been deleted and only the ledger can place it. */
export function spansOfInterest(facts: Facts): PartitionSpan[] {
  return (valueOf(facts.bounds)?.partitions ?? []).map((bounds) => ({
    partition: bounds.partition,
    start: mayHaveLostItsHead(bounds) ? 0n : bounds.windowStart,
    end: bounds.windowEnd,
  }));
}
