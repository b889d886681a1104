import type { Bucket } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import { least } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { ReplaySource } from "@/lib/model/plan";
import type { Recovery } from "@/lib/model/run";
import { recordsIn, type Segment } from "./segments";

export const needsReplay = (bucket: Bucket): boolean =>
  bucket === "lost" || bucket === "deadLettered" || bucket === "removed";

/** A record that was just read from its topic can be replayed from there, without a dead letter's extra headers. */
export function sourceOf({ bucket, firstMs, unit }: Pick<Segment, "bucket" | "firstMs" | "unit">): ReplaySource {
  // Old messages would overwrite newer documents.
  if (unit === "row") return "database";
  return firstMs !== null ? "topic" : bucket === "deadLettered" ? "dead-letter-topic" : "upstream";
}

/** When its source may delete the first of a segment's records. A dead letter keeps its record's timestamp. */
export function expiryMs(segment: Segment, facts: Facts): number | null {
  if (sourceOf(segment) === "database") return null;
  const settings = sourceOf(segment) === "topic" ? valueOf(facts.topicSettings) : valueOf(facts.deadLetters);
  const producedMs = segment.firstMs ?? segment.letter?.timestampMs ?? null;
  const { retentionMs = settings?.retentionMs ?? null } = segment;
  return retentionMs === null || producedMs === null ? null : producedMs + retentionMs;
}

export function recoveryOf(segments: readonly Segment[], facts: Facts): Recovery | null {
  const missing = segments.filter(({ bucket }) => needsReplay(bucket));
  if (missing.length === 0) return null;
  const replayable = missing.filter((segment) => sourceOf(segment) !== "upstream");
  const untilMs = least(replayable.map((segment) => expiryMs(segment, facts)));
  return {
    recoverable: recordsIn(replayable),
    unrecoverable: recordsIn(missing) - recordsIn(replayable),
    until: untilMs === null ? null : new Date(untilMs).toISOString(),
  };
}
