import type { Facts } from "@/lib/model/facts";
import type { Cut } from "@/lib/model/facts/brokers";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import { valueOf } from "@/lib/model/observed";
import type { Scope } from "@/lib/model/scope";
import { firstIndex, minOffset, overlaps, type Span } from "@/lib/model/span";

/** One partition's share of the window. It starts before the log does where Kafka has deleted some of it. */
export interface WindowSpan extends Span {
  partition: number;
  logStart: bigint;
  /**
   * How well the start is known. `assumed`: records were deleted and nothing suggests that any was in the window.
   * `unknown`: there may be more records than the span holds.
   */
  head: "exact" | "assumed" | "unknown";
}

/** A retained record from before the window shows that the deleted ones are from before it too. */
export function mayHaveLostItsHead(bounds: PartitionBounds): boolean {
  return bounds.logStart > 0n && bounds.windowStart === bounds.logStart;
}

export function windowSpans(facts: Facts): WindowSpan[] {
  const committed = valueOf(facts.commits)?.at(-1)?.committed;
  return (valueOf(facts.bounds)?.partitions ?? []).map((bounds) => {
    const { partition, logStart, windowStart, windowEnd } = bounds;
    const retained: WindowSpan = { partition, logStart, start: windowStart, end: windowEnd, head: "exact" };
    if (!mayHaveLostItsHead(bounds)) return retained;
    return { ...retained, start: minOffset(committed?.get(partition) ?? logStart, logStart), head: "unknown" };
  });
}

/** The cuts that can have taken records of this window. */
export function cutsIn(scope: Scope, facts: Facts): Cut[] {
  return (valueOf(facts.logHistory)?.cuts ?? []).filter(({ partition, at, reached, noticedMs }) => {
    const bounds = valueOf(facts.bounds)?.partitions.find((own) => own.partition === partition);
    if (!bounds) return false;
    const { windowStart: start, windowEnd: end } = bounds;
    // What was cut came after the last record that stayed, and before the first that followed.
    if (start <= at && at <= end && scope.fromMs < noticedMs) return true;
    // Offsets that were used twice name two records, and only an id tells them apart.
    return scope.identity === null && start < end && overlaps({ start, end }, { start: at, end: reached });
  });
}

/** Whether the window began while an earlier topic of this name still had records. */
export function topicWasReplaced(scope: Scope, facts: Facts): boolean {
  return scope.fromMs < (valueOf(facts.logHistory)?.replacedAfterMs ?? -Infinity);
}

/** Whether a partition's log was cut back, so that the window may have held records that it no longer does. */
export function logWasCut(scope: Scope, facts: Facts): boolean {
  return cutsIn(scope, facts).length > 0 || topicWasReplaced(scope, facts);
}

export function recordsWithin<T extends { offset: bigint }>(records: readonly T[], span: Span): T[] {
  return records.slice(
    firstIndex(records, (record) => record.offset >= span.start),
    firstIndex(records, (record) => record.offset >= span.end),
  );
}
