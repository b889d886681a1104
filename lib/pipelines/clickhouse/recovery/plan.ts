import { listedAs, type Case } from "@/lib/core/case";
import { bucketOf, type Entry } from "@/lib/core/classification";
import { isDelayed } from "@/lib/core/delay";
import { expiryMs, needsReplay, sourceOf } from "@/lib/core/recovery";
import { joined } from "@/lib/core/segments";
import type { Assessed } from "@/lib/core/stage";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Plan, PlanRange, PlanRecord } from "@/lib/model/plan";
import { offsetsOf, sizeOf } from "@/lib/model/span";
import { instantOf } from "@/lib/wording/time";
import { suspectsAmong } from "../dead-letters/triage";
import { ongoingOf } from "./ongoing";
import { stepsOf } from "./steps";
import { doNotReplay, repeatHazards, replayHazards } from "./warnings";

const MOST_RECORDS = 100_000;
const MOST_SUSPECTS = 200;

function rangesOf({ segments, facts }: Case): PlanRange[] {
  return joined(segments, (a, b) => a.bucket === b.bucket && sourceOf(a) === sourceOf(b))
    .filter(({ bucket }) => needsReplay(bucket))
    .map((segment) => {
      const { partition, bucket, records } = segment;
      const untilMs = expiryMs(segment, facts);
      const until = untilMs === null ? null : new Date(untilMs).toISOString();
      return {
        topic: facts.target.topic ?? "",
        partition,
        ...offsetsOf(segment),
        bucket,
        records,
        source: sourceOf(segment),
        until,
      };
    });
}

/** What to do about the missing records. Null where none is missing and nothing invites a harmful replay. */
export function planOf(investigated: Case, stages: Assessed[]): Plan | null {
  const { entries, facts, accounting } = investigated;
  const missing = entries.filter(({ decision }) => needsReplay(bucketOf(decision)));
  const neverProduced = accounting?.neverProduced ?? 0;
  const cautions = doNotReplay(investigated, isDelayed(investigated));
  if (missing.length + neverProduced + cautions.length === 0) return null;

  const sourceFor = ({ record, decision }: Entry): PlanRecord["source"] =>
    sourceOf({ bucket: bucketOf(decision), firstMs: record?.timestampMs ?? null });
  const replayable = missing.filter((entry) => sourceFor(entry) !== "upstream");
  const total = sumOf(missing, sizeOf) + neverProduced;
  const unsent = listedAs(facts, "missing");
  const records: PlanRecord[] = [
    ...replayable.slice(0, MOST_RECORDS).map((entry) => ({
      id: entry.record?.id ?? null,
      partition: entry.partition,
      offset: String(entry.start),
      ...(typeof entry.record?.eventMs === "number" && { eventTime: instantOf(entry.record.eventMs) }),
      bucket: bucketOf(entry.decision),
      source: sourceFor(entry),
    })),
    ...unsent.map(
      ({ shown }) =>
        ({ id: shown, partition: null, offset: null, bucket: "neverProduced", source: "upstream" }) as const,
    ),
  ].slice(0, MOST_RECORDS);
  return {
    ongoing: ongoingOf(investigated),
    ranges: rangesOf(investigated),
    records,
    recordsComplete: records.length === total,
    suspects: suspectsAmong(replayable, MOST_SUSPECTS),
    ...stepsOf(investigated, stages, replayable, total - replayable.length),
    ...(missing.length > 0 && !valueOf(facts.replays)?.whole && { mayMissReplay: true }),
    warnings: [...cautions, ...repeatHazards(investigated, replayable), ...replayHazards(investigated, replayable)],
  };
}
