import type { TimeMark } from "@/lib/model/facts/kafka";
import { valueOf } from "@/lib/model/observed";
import type { Range, TimeBin } from "@/lib/model/offset-map";
import { firstIndex, offsetsOf, overlapOf, sizeOf } from "@/lib/model/span";
import type { Case } from "./case";
import { bucketOf } from "./classification";
import { joined, type Segment } from "./segments";

export function rangesAmong(segments: Segment[], topic: string): Range[] {
  return joined(segments, (a, b) => a.bucket === b.bucket)
    .filter((segment) => segment.bucket !== "present")
    .map(({ partition, bucket, ...span }) => ({ topic, partition, ...offsetsOf(span), bucket }));
}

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
