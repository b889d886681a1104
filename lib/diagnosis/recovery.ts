import type { Facts } from "@/lib/model/facts";
import { least } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Recovery } from "@/lib/model/run";
import { recordsIn, type Segment } from "./segments";

const NEEDS_REPLAY = new Set(["lost", "deadLettered", "removed"]);

/** When the first of a segment's records expires, counted from its own timestamp, which a dead letter keeps. */
function expiryMs(segment: Segment, facts: Facts): number | null {
  const dead = segment.bucket === "deadLettered";
  const retentionMs = (dead ? valueOf(facts.deadLetters) : valueOf(facts.topicSettings))?.retentionMs ?? null;
  const producedMs = segment.firstMs ?? segment.letter?.timestampMs ?? null;
  return retentionMs === null || producedMs === null ? null : producedMs + retentionMs;
}

/** A record that was just read from Kafka can be replayed from there. */
export const canReplay = (segment: Segment): boolean => segment.firstMs !== null || segment.bucket === "deadLettered";

export function recoveryOf(segments: readonly Segment[], facts: Facts): Recovery | null {
  const missing = segments.filter((segment) => NEEDS_REPLAY.has(segment.bucket));
  if (missing.length === 0) return null;
  const replayable = missing.filter(canReplay);
  const untilMs = least(replayable.map((segment) => expiryMs(segment, facts)));
  return {
    recoverable: recordsIn(replayable),
    unrecoverable: recordsIn(missing) - recordsIn(replayable),
    until: untilMs === null ? null : new Date(untilMs).toISOString(),
  };
}
