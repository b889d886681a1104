import { groupBy } from "@/lib/model/grouping";
import { compareOffsets, maxOffset, unite } from "@/lib/model/span";
import type { PartitionSpan } from "./insert-rows";
import { anyOf, sql, type Sql } from "./sql";

// ClickHouse refuses a query of more than 256 KiB, and a span takes up to 42 bytes of it.
const MOST_SPANS = 5000;
const MOST_SPELLED_OUT = 8;
const LARGEST_KEY = 2n ** 63n - 1n;

function united(spans: PartitionSpan[]): PartitionSpan[] {
  return [...groupBy(spans, (span) => span.partition)].flatMap(([partition, own]) =>
    unite(own).map((span) => ({ ...span, partition })),
  );
}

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

function spelledOut(spans: PartitionSpan[]): Sql {
  return anyOf(
    spans.map(
      ({ partition, start, end }) =>
        sql`kafka_partition = ${partition} AND last_offset >= ${start} AND first_offset < ${end}`,
    ),
  );
}

/** Whether the batch of `kafka_partition`, `first_offset` and `last_offset` has an offset in one of the spans. */
export function touches(spans: PartitionSpan[]): Sql {
  const all = united(spans).sort((a, b) => a.partition - b.partition);
  if (all.length <= MOST_SPELLED_OUT) return spelledOut(all);
  // The partitions are laid end to end, so that two binary searches do for any number of spans.
  const top = all.reduce((end, span) => maxOffset(end, span.end), 0n);
  const stride = 10n ** BigInt(String(top).length);
  const lastPartition = all.at(-1)?.partition ?? 0;
  if (BigInt(lastPartition + 2) * stride > LARGEST_KEY) return spelledOut(all);
  const keys = (edge: "start" | "end"): bigint[] => all.map((span) => BigInt(span.partition) * stride + span[edge]);
  const key = (offset: Sql): Sql => sql`toInt64(kafka_partition) * ${stride} + least(${offset}, ${top})`;
  return sql`
    kafka_partition <= ${lastPartition}
    AND roundDown(${key(sql`last_offset`)}, [-1, ${keys("start")}])
      > roundDown(${key(sql`first_offset`)}, [-1, ${keys("end")}])`;
}
