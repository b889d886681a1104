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

export function isSameStory(a: Decision, b: Decision): boolean {
  return (
    a.reason === b.reason &&
    a.method === b.method &&
    a.logged === b.logged &&
    a.hop === b.hop &&
    a.altered === b.altered &&
    !a.duplicates === !b.duplicates &&
    (a.rewritten ?? false) === (b.rewritten ?? false) &&
    a.attempt?.queryId === b.attempt?.queryId &&
    a.coverageGap?.reason === b.coverageGap?.reason &&
    a.removal === b.removal &&
    !a.letter === !b.letter &&
    a.letter?.batch?.start === b.letter?.batch?.start &&
    a.letter?.rootCause === b.letter?.rootCause &&
    a.misplacement?.kind === b.misplacement?.kind &&
    a.misplacement?.actualDay === b.misplacement?.actualDay &&
    a.misplacement?.expectedDay === b.misplacement?.expectedDay
  );
}

/** With their fields named, they have one of two shapes. Spread ones each get their own, at many times the memory and time. */
function segmentOf(entry: Entry, firstMs: number | null, lastMs: number | null): Segment {
  const { partition, start, end, decision } = entry;
  const { reason, method, logged, duplicates = 0, coverageGap, attempt } = decision;
  const { altered, rewritten, unit, letter, misplacement, removal, hop, retentionMs } = decision;
  const [bucket, records] = [bucketOf(decision), sizeOf(entry)];
  // prettier-ignore
  const segment = {
    partition, start, end, bucket, records, firstMs, lastMs, reason, method, logged, duplicates, coverageGap, attempt,
  };
  const isPlain = [altered, unit, misplacement, removal, hop, retentionMs].every((field) => field === undefined);
  if (isPlain && !letter && !rewritten) return segment;
  const rare = { altered, rewritten, unit, letter, misplacement, removal, hop, retentionMs };
  return Object.assign(segment, rare) satisfies Record<keyof Decision, unknown>;
}

export function segmentsOf(entries: Entry[]): Segment[] {
  const segments: Segment[] = [];
  for (const entry of entries) {
    const { partition, end, decision } = entry;
    const firstMs = entry.record?.timestampMs ?? entry.plain?.firstMs ?? null;
    const lastMs = entry.plain?.lastMs ?? firstMs;
    const last = segments.at(-1);
    if (
      last?.partition === partition &&
      (last.firstMs === null) === (firstMs === null) &&
      isSameStory(last, decision)
    ) {
      last.end = end;
      last.records += sizeOf(entry);
      last.duplicates += decision.duplicates ?? 0;
      last.firstMs = least([last.firstMs, firstMs]);
      last.lastMs = greatest([last.lastMs, lastMs]);
    } else segments.push(segmentOf(entry, firstMs, lastMs));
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
  let isCopy = false;
  for (const segment of segments) {
    let last = result.at(-1);
    if (last?.partition === segment.partition && alike(last, segment)) {
      if (!isCopy) result[result.length - 1] = last = { ...last };
      isCopy = true;
      last.end = segment.end;
      last.records += segment.records;
      last.duplicates += segment.duplicates;
      last.firstMs = least([last.firstMs, segment.firstMs]);
      if (segment.counts) last.counts = added(last.counts ?? {}, segment.counts);
    } else {
      result.push(segment);
      isCopy = false;
    }
  }
  return result;
}
