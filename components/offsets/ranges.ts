import type { MapSegment, PartitionMap, RecordPreview } from "@/lib/model/offset-map";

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

/** Anything other than records that are present once. */
export function standsOut(segment: MapSegment): boolean {
  return segment.bucket !== "present" || segment.duplicates > 0;
}

export function describeOffsets({ firstOffset, lastOffset }: MapSegment): string {
  return firstOffset === lastOffset ? `offset ${firstOffset}` : `offsets ${firstOffset} to ${lastOffset}`;
}

export function recordsIn({ partition, segment }: MapRange, records: RecordPreview[]): RecordPreview[] {
  const [first, last] = [BigInt(segment.firstOffset), BigInt(segment.lastOffset)];
  return records
    .filter(({ offset, partition: other }) => other === partition && BigInt(offset) >= first && BigInt(offset) <= last)
    .sort((a, b) => Number(BigInt(a.offset) - BigInt(b.offset)));
}
