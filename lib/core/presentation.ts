import { describeQuiet, quietPartitions } from "@/lib/kafka/topic/traffic";
import type { TimeMark } from "@/lib/model/facts/kafka";
import { groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { PartitionMap, Range, TimeBin } from "@/lib/model/offset-map";
import type { Coverage } from "@/lib/model/run";
import { firstIndex, offsetsOf, overlapOf, sizeOf } from "@/lib/model/span";
import { formatCount, plural } from "@/lib/wording/count";
import type { Case } from "./case";
import { bucketOf, reasonOf } from "./classification";
import { joined, recordsIn, type Segment } from "./segments";

export function rangesOf({ stretches, facts, scope, crossing }: Case): Range[] {
  const among = (segments: Segment[], topic: string): Range[] =>
    joined(segments, (a, b) => a.bucket === b.bucket)
      .filter((segment) => segment.bucket !== "present")
      .map(({ partition, bucket, ...span }) => ({ topic, partition, ...offsetsOf(span), bucket }));
  const own = among(stretches, facts.target.topic ?? "");
  if (!crossing || scope.mirror?.direction !== "in") return own;
  const cluster = scope.mirror.sourceAlias;
  const uncrossed = among(crossing.segments, crossing.topic).filter(({ bucket }) => bucket !== "byDesign");
  return [...uncrossed.map((range) => ({ ...range, cluster })), ...own];
}

export function offsetMapOf({ stretches, scope, facts, windows }: Case): PartitionMap[] {
  const quiet = new Map(quietPartitions(scope, facts).map((one) => [one.partition, describeQuiet(one, scope)]));
  const topic = facts.target.topic ?? "";
  const topicId = valueOf(facts.lineage)?.topicId;
  const shown = joined(
    stretches,
    (a, b) => a.fate === b.fate && a.method === b.method && a.duplicates > 0 === b.duplicates > 0,
  );
  const byPartition = groupBy(shown, (segment) => segment.partition);
  const read = windows.map(({ partition }) => ({
    topic,
    partition,
    problem: null,
    ...(topicId && { topicId }),
    ...(quiet.has(partition) && { quiet: quiet.get(partition) }),
    segments: (byPartition.get(partition) ?? []).map((segment) => {
      const { bucket, records, counts, duplicates, method } = segment;
      return {
        ...offsetsOf(segment),
        bucket,
        records,
        ...(counts && { counts }),
        duplicates,
        method,
        reason: reasonOf(segment),
      };
    }),
  }));
  const unread = (valueOf(facts.bounds)?.unreadable ?? []).map(({ partition, problem }) => ({
    topic,
    partition,
    problem,
    segments: [],
  }));
  return [...read, ...unread].sort((a, b) => a.partition - b.partition);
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
    const bucket = bucketOf(entry.ruling);
    const after = firstIndex(marks, (mark) => (mark.offsets.get(entry.partition) ?? 0n) > entry.start);
    for (let index = Math.max(0, after - 1); startOf(index) < entry.end; index++) {
      const records = sizeOf(overlapOf(entry, { start: startOf(index), end: startOf(index + 1) }));
      const counts = bins[index]?.counts;
      if (counts && records > 0) counts[bucket] = (counts[bucket] ?? 0) + records;
    }
  }
  return bins;
}

export function coverageOf({ segments, scope, accounting }: Case): Coverage {
  const decided = segments.filter((segment) => segment.bucket !== "unknown");
  const byLedger = recordsIn(decided.filter((segment) => segment.method === "ledger"));
  const byIdentity = recordsIn(segments.filter((segment) => segment.method === "identity"));
  const sampled = byIdentity > 0 && decided.some((segment) => segment.method === "ledger" && segment.firstMs === null);
  const looked = `The ids of ${plural(byIdentity, "record")} were looked up in the table`;
  const logged = `ClickHouse's insert logs alone decided ${byIdentity > 0 ? `the other ${formatCount(byLedger)}` : plural(byLedger, "record")}`;
  const noIds = scope.identity
    ? "No id could be looked up"
    : "No id was looked up, since the pipeline has no `identity`";
  let summary = `${noIds}.`;
  if (byIdentity > 0) summary = byLedger > 0 ? `${looked}${sampled ? ", as a sample" : ""}. ${logged}.` : `${looked}.`;
  else if (byLedger > 0) summary = `${logged}. ${summary}`;
  else if (accounting === null || accounting.total === 0) summary = "No record was checked.";
  return { byLedger, byIdentity, sampled, summary };
}
