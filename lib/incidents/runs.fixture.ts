import { BUCKETS, isMissing, missingIn, type Accounting, type Bucket } from "@/lib/model/accounting";
import type { MapSegment } from "@/lib/model/offset-map";
import type { Run } from "@/lib/model/run";
import { sampleRun } from "@/lib/store/snapshot.fixture";

const LETTERS: Record<string, Bucket> = {
  P: "present",
  L: "lost",
  D: "deadLettered",
  R: "removed",
  W: "pending",
  M: "misplaced",
  B: "byDesign",
  "?": "unknown",
};

/** One letter an offset. A dot is an offset with no record, and a small letter was decided by the ledger alone. */
export function segmentsFrom(picture: string): MapSegment[] {
  return [...picture.matchAll(/([^.])(?:\.*\1)*/g)].map(({ 0: text, 1: letter = "", index }) => ({
    firstOffset: String(index),
    lastOffset: String(index + text.length - 1),
    bucket: LETTERS[letter.toUpperCase()] ?? "unknown",
    records: text.replaceAll(".", "").length,
    duplicates: 0,
    method: letter === letter.toUpperCase() ? "identity" : "ledger",
    reason: "",
  }));
}

export const hour = (of: number): string => new Date(Date.UTC(2026, 11, 24) + of * 3_600_000).toISOString();

/** A run of one partition, made at the hour `at`. `extra` adds to the accounting. */
export function runFrom(picture: string, at: number, changes: Partial<Run> = {}, extra: Partial<Accounting> = {}): Run {
  const segments = segmentsFrom(picture);
  const counts = Object.fromEntries(BUCKETS.map((bucket) => [bucket, extra[bucket] ?? 0])) as Record<Bucket, number>;
  for (const { bucket, records } of segments) counts[bucket] += records;
  const total = BUCKETS.reduce((sum, bucket) => sum + counts[bucket], 0);
  const accounting = { ...counts, total, duplicates: extra.duplicates ?? 0, altered: 0 };
  const missing = missingIn(accounting);
  const wrong = counts.misplaced + accounting.duplicates > 0;
  const fine = counts.unknown > 0 ? "cannot-tell" : wrong ? "rows-wrong" : "all-accounted-for";
  return sampleRun({
    id: `run${at}`,
    startedAt: hour(at),
    finishedAt: hour(at + 0.25),
    outcome: missing > 0 ? "rows-missing" : fine,
    accounting,
    ranges: segments
      .filter(({ bucket }) => isMissing(bucket))
      .map(({ firstOffset, lastOffset, bucket }) => ({
        topic: "orders",
        partition: 0,
        firstOffset,
        lastOffset,
        bucket,
      })),
    offsetMap: [{ topic: "orders", partition: 0, problem: null, segments }],
    recovery: missing > 0 ? { recoverable: missing - counts.neverProduced, unrecoverable: 0, until: hour(72) } : null,
    ...(missing === 0 && { stages: [] }),
    ...changes,
  });
}
