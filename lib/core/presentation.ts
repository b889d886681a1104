import type { Facts } from "@/lib/model/facts";
import type { TimeMark } from "@/lib/model/facts/kafka";
import { valueOf } from "@/lib/model/observed";
import type { Range, TimeBin } from "@/lib/model/offset-map";
import type { PlanRange, PlanRecord, ReplaySource } from "@/lib/model/plan";
import { firstIndex, offsetsOf, overlapOf, sizeOf } from "@/lib/model/span";
import { listedAs, type Case } from "./case";
import { bucketOf, type Entry } from "./classification";
import { expiryMs, needsReplay, sourceOf } from "./recovery";
import { joined, type Segment } from "./segments";

export function rangesAmong(segments: Segment[], topic: string): Range[] {
  return joined(segments, (a, b) => a.bucket === b.bucket)
    .filter((segment) => segment.bucket !== "present")
    .map((segment) => {
      const { firstOffset, lastOffset } = offsetsOf(segment);
      return { topic, partition: segment.partition, firstOffset, lastOffset, bucket: segment.bucket };
    });
}

export const MOST_PLAN_RECORDS = 100_000;

/** The ranges that a recovery plan has to bring back. */
export function planRanges(segments: Segment[], facts: Facts, log: Pick<PlanRange, "topic" | "cluster">): PlanRange[] {
  return joined(segments, (a, b) => a.bucket === b.bucket && sourceOf(a) === sourceOf(b))
    .filter(({ bucket }) => needsReplay(bucket))
    .map((segment) => {
      const { partition, bucket, records } = segment;
      const untilMs = expiryMs(segment, facts);
      const until = untilMs === null ? null : new Date(untilMs).toISOString();
      const [{ firstOffset, lastOffset }, source] = [offsetsOf(segment), sourceOf(segment)];
      return Object.assign(
        { partition, topic: log.topic, firstOffset, lastOffset, bucket, records, source, until },
        log,
      );
    });
}

export const lostRecords = (lost: Entry[], source: ReplaySource): PlanRecord[] =>
  lost.slice(0, MOST_PLAN_RECORDS).map(({ record, partition, start }) => {
    const digest = record?.change ? undefined : record?.digest;
    return { id: record?.id ?? null, partition, offset: String(start), digest, bucket: "lost", source };
  });

export const unsentRecords = (facts: Facts): PlanRecord[] =>
  listedAs(facts, "missing").map(({ shown }) => {
    return { id: shown, partition: null, offset: null, bucket: "neverProduced", source: "upstream" };
  });

/** Bins go by offset, not by each record's own time, so that records which were not read have their place too. */
export function timelineOf({ entries, facts, scope }: Case): TimeBin[] {
  const marks: TimeMark[] = valueOf(facts.timeMarks) ?? [];
  const bins: TimeBin[] = marks.map(({ atMs }, index) => ({
    from: new Date(atMs).toISOString(),
    to: new Date(marks[index + 1]?.atMs ?? scope.toMs).toISOString(),
    counts: {},
  }));
  for (const entry of entries) {
    // The first bin also takes the records that Kafka has deleted.
    const startOf = (index: number): bigint =>
      index === 0 ? 0n : (marks[index]?.offsets.get(entry.partition) ?? entry.end);
    const bucket = bucketOf(entry.decision);
    const after = firstIndex(marks, (mark) => (mark.offsets.get(entry.partition) ?? 0n) > entry.start);
    for (let index = Math.max(0, after - 1); startOf(index) < entry.end; index++) {
      const records = sizeOf(overlapOf(entry, { start: startOf(index), end: startOf(index + 1) }));
      const counts = bins[index]?.counts;
      if (counts && records > 0) counts[bucket] = (counts[bucket] ?? 0) + records;
    }
  }
  return bins;
}
