import { BUCKET_LABELS, BUCKETS, byGravity } from "@/lib/model/accounting";
import { sumOf } from "@/lib/model/grouping";
import type { MapSegment, PartitionMap, RecordPreview } from "@/lib/model/offset-map";
import { formatCount, plural } from "@/lib/wording/count";

/** A segment of the offset map together with where it lies. */
export interface MapRange {
  /** `partition-firstOffset-lastOffset`, as it appears in the page's address. */
  key: string;
  topic: string;
  partition: number;
  segment: MapSegment;
}

export function rangeKey(partition: number, segment: MapSegment): string {
  return `${partition}-${segment.firstOffset}-${segment.lastOffset}`;
}

export function allRanges(map: PartitionMap[]): MapRange[] {
  return map.flatMap(({ topic, partition, segments }) =>
    segments.map((segment) => ({ key: rangeKey(partition, segment), topic, partition, segment })),
  );
}

export const hasWrongRows = ({ duplicates, altered }: MapSegment): boolean => duplicates > 0 || altered === true;

/** Anything other than records that are present once, as they were sent. */
export function standsOut(segment: MapSegment): boolean {
  return segment.bucket !== "present" || hasWrongRows(segment);
}

export function describeOffsets({ firstOffset, lastOffset }: Pick<MapSegment, "firstOffset" | "lastOffset">): string {
  return firstOffset === lastOffset ? `offset ${firstOffset}` : `offsets ${firstOffset} to ${lastOffset}`;
}

export function recordsIn({ partition, segment }: MapRange, records: RecordPreview[]): RecordPreview[] {
  const [first, last] = [BigInt(segment.firstOffset), BigInt(segment.lastOffset)];
  return records
    .filter(({ offset, partition: other }) => other === partition && BigInt(offset) >= first && BigInt(offset) <= last)
    .sort((a, b) => Number(BigInt(a.offset) - BigInt(b.offset)));
}

/** Its records, or all the rows of its messages. */
export const sizeOf = ({ records, counts }: MapSegment): number =>
  counts ? sumOf(Object.values(counts), (rows) => rows) : records;

/** "3 lost", and for messages of many rows the other buckets too: "24 lost, 1 present". */
export function describeContent({
  bucket,
  records,
  counts = { [bucket]: records },
  duplicates,
  altered,
}: MapSegment): string {
  const buckets = BUCKETS.toSorted(byGravity).filter((own) => counts[own] !== undefined);
  const parts = buckets.map((own) => `${formatCount(counts[own] ?? 0)} ${BUCKET_LABELS[own]}`);
  return [...parts, ...(duplicates > 0 ? [plural(duplicates, "duplicate")] : []), ...(altered ? ["altered"] : [])].join(
    ", ",
  );
}
