import type { MapSegment } from "@/lib/model/offset-map";
import type { Run } from "@/lib/model/run";
import { overlapOf, overlapping, sizeOf, type Span } from "@/lib/model/span";

/** A segment of a run's offset map, ready for arithmetic. */
export type Placed = MapSegment & Span & { lane: string; partition: number };

export interface PlacedRun {
  segments: Placed[];
  /** Its segments that share an offset with one of another run. */
  meeting: (other: Placed) => Placed[];
}

export function placed({ offsetMap }: Run): PlacedRun {
  const lanes = new Map(
    offsetMap.map(({ topic, partition, segments }) => {
      const lane = `${topic}/${partition}`;
      const spanOf = ({ firstOffset, lastOffset }: MapSegment) => ({
        start: BigInt(firstOffset),
        end: BigInt(lastOffset) + 1n,
      });
      return [lane, segments.map((segment) => ({ ...segment, ...spanOf(segment), lane, partition }))];
    }),
  );
  return { segments: [...lanes.values()].flat(), meeting: (other) => overlapping(lanes.get(other.lane) ?? [], other) };
}

/** The records that two segments are sure to share. With markers or holes in both, there may be more. */
export function shared(a: Placed, b: Placed): number {
  const size = sizeOf(overlapOf(a, b));
  const atLeast = ({ records, ...span }: Placed): number => records - (sizeOf(span) - size);
  return Math.min(a.records, b.records, Math.max(0, atLeast(a), atLeast(b)));
}
