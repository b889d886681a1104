import { BUCKET_LABELS } from "@/lib/model/accounting";
import { least, sumOf } from "@/lib/model/grouping";
import type { JourneyGroup } from "@/lib/model/journey";
import { replaySourceSchema, type DeadLetterCause, type Plan, type ReplaySource } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { agree, formatCount } from "./count";
import { formatInstant } from "./time";

export const ONGOING_LABELS: Record<Plan["ongoing"]["answer"], string> = {
  yes: "Yes",
  no: "No",
  unknown: "Cannot tell",
};

export const REPLAY_SOURCE_LABELS: Record<ReplaySource, string> = {
  topic: "the topic",
  "dead-letter-topic": "the dead-letter topic",
  upstream: "upstream",
  database: "the database",
};

export interface RecoverableShare {
  source: ReplaySource;
  records: number;
  /** A sentence on how long the source has them. */
  deadline: string;
}

/** How many missing records each source can give back. Sources with none are left out. */
export function recoverableShares(plan: Plan, run: Pick<Run, "accounting" | "timezone">): RecoverableShare[] {
  return replaySourceSchema.options.flatMap((source) => {
    const ranges = plan.ranges.filter((range) => range.source === source);
    // What was never produced has no offsets, so no range counts it.
    const rangeless = source === "upstream" ? (run.accounting?.neverProduced ?? 0) : 0;
    const records = sumOf(ranges, (range) => range.records) + rangeless;
    const untilMs = least(ranges.map(({ until }) => (until === null ? null : Date.parse(until))));
    return records === 0 ? [] : [{ source, records, deadline: describeDeadline(source, untilMs, run.timezone) }];
  });
}

function describeDeadline(source: ReplaySource, untilMs: number | null, zone: string): string {
  if (source === "upstream") return "Not in Kafka: only the producer can send that again.";
  if (source === "database") return "The adapter's ETL reads them from there, so Kafka's retention sets no deadline.";
  return untilMs === null ? "No expiry is known." : `Kept until about ${formatInstant(untilMs, zone)} ${zone}.`;
}

/** Null where the list of ids leaves no missing record out. */
export function describeIdShortfall({ records, recordsComplete }: Plan): string | null {
  const ids = records.filter(({ id }) => id !== null).length;
  if (recordsComplete && ids === records.length) return null;
  const held =
    ids === 0
      ? "No missing record's id is known."
      : `The list of ids stops at ${formatCount(ids)}, short of what is missing.`;
  return `${held} Go by the ranges for what was in Kafka.`;
}

export const CAUSE_ORIGINS: Record<DeadLetterCause["takenFrom"], string> = {
  trace: "from the stack trace",
  query_log: "from the failed insert in query_log",
  none: "no cause was recorded",
};

export const PARTIAL_TRIAGE = "Only part of the dead-letter topic could be read, so there may be more.";

export function describeAlreadyInTable(count: number): string {
  const [is, them, rows] = [
    agree(count, "is", "are"),
    agree(count, "it", "them"),
    agree(count, "its row", "their rows"),
  ];
  return `${formatCount(count)} ${is} already in the table. Replaying ${them} would duplicate ${rows}.`;
}

export const JOURNEY_GROUP_LABELS: Record<JourneyGroup, string> = { ...BUCKET_LABELS, outside: "outside the window" };

export function describePlace({
  topic,
  partition,
  offset,
}: {
  topic?: string;
  partition: number;
  offset: string;
}): string {
  return `${topic === undefined ? "" : `${topic}, `}partition ${partition}, offset ${offset}`;
}

export function describeSpan(span: { partition: number; firstOffset: string; lastOffset: string }): string {
  const { partition, firstOffset, lastOffset } = span;
  if (firstOffset === lastOffset) return describePlace({ partition, offset: firstOffset });
  return `partition ${partition}, offsets ${firstOffset} to ${lastOffset}`;
}
