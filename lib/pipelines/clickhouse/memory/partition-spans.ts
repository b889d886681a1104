import type { PartitionSpan } from "@/lib/model/facts/memory";
import { groupBy } from "@/lib/model/grouping";
import { overlapOf, overlapping, subtract, unite } from "@/lib/model/span";

const byPartition = <T extends PartitionSpan>(spans: readonly T[]): Map<number, T[]> =>
  groupBy(spans, ({ partition }) => partition);

export function without(spans: readonly PartitionSpan[], taken: readonly PartitionSpan[]): PartitionSpan[] {
  const holes = byPartition(taken);
  return [...byPartition(spans)].flatMap(([partition, own]) =>
    subtract(own, holes.get(partition) ?? []).map((span) => ({ ...span, partition })),
  );
}

export const united = (spans: readonly PartitionSpan[]): PartitionSpan[] => without(spans, []);

function meeting(spans: readonly PartitionSpan[]): (item: PartitionSpan) => { start: bigint; end: bigint }[] {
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
