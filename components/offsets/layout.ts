import type { MapSegment } from "@/lib/model/offset-map";

export interface PlacedSegment {
  segment: MapSegment;
  leftPercent: number;
  widthPercent: number;
}

const LEAST_WIDTH_PERCENT = 2;
/** With many segments the least width shrinks, so that this much of the row at most is not to scale. */
const MOST_RESERVED_PERCENT = 50;
const PRECISION = 1_000_000_000n;

/** Gives each segment a least width and shares the rest out by offsets, so that 1 record in a billion still shows. */
export function layOut(segments: MapSegment[]): PlacedSegment[] {
  const total = segments.reduce((sum, segment) => sum + span(segment), 0n);
  const least = Math.min(LEAST_WIDTH_PERCENT, MOST_RESERVED_PERCENT / segments.length);
  const shared = 100 - least * segments.length;
  let edge = 0;
  return segments.map((segment) => {
    const share = Number((span(segment) * PRECISION) / total) / Number(PRECISION);
    const placed = { segment, leftPercent: edge, widthPercent: least + shared * share };
    edge += placed.widthPercent;
    return placed;
  });
}

function span({ firstOffset, lastOffset }: MapSegment): bigint {
  return BigInt(lastOffset) - BigInt(firstOffset) + 1n;
}
