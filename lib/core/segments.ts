import { BUCKETS, type Bucket } from "@/lib/model/accounting";
import { greatest, least, sumOf } from "@/lib/model/grouping";
import { sizeOf, type Span } from "@/lib/model/span";
import { bucketOf, type Decision, type Entry } from "./classification";

/** Neighbouring records with one story. It spans any markers and holes between them. */
export interface Segment extends Span, Decision {
  partition: number;
  bucket: Bucket;
  records: number;
  /** For a stretch of messages that hold several rows: all of their rows. */
  counts?: Partial<Record<Bucket, number>>;
  duplicates: number;
  /** Null where the records were not read. */
  firstMs: number | null;
  lastMs: number | null;
}

function sameStory(segment: Segment, { partition, record, plain, decision }: Entry): boolean {
  return (
    segment.partition === partition &&
    segment.reason === decision.reason &&
    segment.method === decision.method &&
    segment.logged === decision.logged &&
    segment.hop === decision.hop &&
    segment.altered === decision.altered &&
    (segment.firstMs === null) === (record === null && !plain) &&
    segment.duplicates > 0 === (decision.duplicates ?? 0) > 0 &&
    (segment.rewritten ?? false) === (decision.rewritten ?? false) &&
    segment.attempt?.queryId === decision.attempt?.queryId &&
    segment.coverageGap?.reason === decision.coverageGap?.reason &&
    segment.removal === decision.removal &&
    !segment.letter === !decision.letter &&
    segment.letter?.batch?.start === decision.letter?.batch?.start &&
    segment.letter?.rootCause === decision.letter?.rootCause &&
    segment.misplacement?.kind === decision.misplacement?.kind &&
    segment.misplacement?.actualDay === decision.misplacement?.actualDay &&
    segment.misplacement?.expectedDay === decision.misplacement?.expectedDay
  );
}

export function segmentsOf(entries: Entry[]): Segment[] {
  const segments: Segment[] = [];
  for (const entry of entries) {
    const { partition, start, end, decision } = entry;
    const firstMs = entry.record?.timestampMs ?? entry.plain?.firstMs ?? null;
    const lastMs = entry.plain?.lastMs ?? firstMs;
    const last = segments.at(-1);
    if (last && sameStory(last, entry)) {
      last.end = end;
      last.records += sizeOf(entry);
      last.duplicates += decision.duplicates ?? 0;
      last.firstMs = least([last.firstMs, firstMs]);
      last.lastMs = greatest([last.lastMs, lastMs]);
    } else {
      const counts = { records: sizeOf(entry), duplicates: decision.duplicates ?? 0 };
      segments.push({
        ...decision,
        partition,
        start,
        end,
        bucket: bucketOf(decision),
        ...counts,
        firstMs,
        lastMs,
      });
    }
  }
  return segments;
}

export const recordsIn = (segments: readonly Segment[]): number => sumOf(segments, (segment) => segment.records);

function added(a: Partial<Record<Bucket, number>>, b: typeof a): typeof a {
  const sum = { ...a };
  for (const bucket of BUCKETS) if (b[bucket]) sum[bucket] = (a[bucket] ?? 0) + b[bucket];
  return sum;
}

/** Joins each segment to the one before it where they are in one partition and `alike`. */
export function joined(segments: readonly Segment[], alike: (a: Segment, b: Segment) => boolean): Segment[] {
  const result: Segment[] = [];
  for (const segment of segments) {
    const last = result.at(-1);
    if (last?.partition === segment.partition && alike(last, segment)) {
      last.end = segment.end;
      last.records += segment.records;
      last.duplicates += segment.duplicates;
      last.firstMs = least([last.firstMs, segment.firstMs]);
      if (segment.counts) last.counts = added(last.counts ?? {}, segment.counts);
    } else {
      result.push({ ...segment });
    }
  }
  return result;
}
