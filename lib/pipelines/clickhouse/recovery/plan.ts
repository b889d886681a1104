import type { Case } from "@/lib/core/case";
import { bucketOf, type Entry } from "@/lib/core/classification";
import { isDelayed } from "@/lib/core/delay";
import { code, countOf, offsetsPhrase, withReason } from "@/lib/core/phrases";
import { MOST_PLAN_RECORDS, planRanges, unsentRecords } from "@/lib/core/presentation";
import { needsReplay, sourceOf } from "@/lib/core/recovery";
import { recordsIn, type Segment } from "@/lib/core/segments";
import type { Assessed } from "@/lib/core/stage";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Plan, PlanRecord, PlanWarning } from "@/lib/model/plan";
import { sizeOf } from "@/lib/model/span";
import { listed, plural } from "@/lib/wording/count";
import { instantOf } from "@/lib/wording/time";
import { writtenAnyway } from "../dead-letters/rules";
import { suspectsAmong } from "../dead-letters/triage";
import { ongoingOf } from "./ongoing";
import { stepsOf } from "./steps";

const warning = (applies: boolean, kind: PlanWarning["kind"], summary: string, detail: string): PlanWarning[] =>
  applies ? [{ kind, summary, detail }] : [];

/** Records that look missing from somewhere, and that a replay would write twice. The plan's commands leave them out. */
function doNotReplay(investigated: Case): PlanWarning[] {
  const { segments } = investigated;
  const inBucket = (bucket: Segment["bucket"]): Segment[] => segments.filter((segment) => segment.bucket === bucket);
  const about = (own: Segment[], which: string, why: string): PlanWarning[] =>
    warning(
      recordsIn(own) > 0,
      "duplicates",
      `Do not replay ${countOf(own)} ${which}`,
      `${why} See ${offsetsPhrase(own)}.`,
    );
  return [
    ...about(
      writtenAnyway(investigated),
      "in both the dead-letter topic and the table",
      "Sending the whole dead-letter topic back would write these rows a second time.",
    ),
    ...about(
      withReason(investigated, "late-commit", "no-quorum"),
      "whose insert only looks unfinished",
      "The part was written.",
    ),
    ...about(inBucket("misplaced"), "under another day or time", "The rows are in the table."),
    ...about(
      isDelayed(investigated) ? inBucket("pending") : [],
      "still on the way",
      "The rows arrive by themselves once the hold-up is cleared.",
    ),
    ...about(inBucket("unknown"), "that could not be decided", "The rows may be in the table. Settle that first."),
  ];
}

/** What can go wrong with the replay that the plan does propose. */
function replayHazards({ facts }: Case, replayed: Entry[]): PlanWarning[] {
  if (replayed.length === 0) return [];
  const some = (test: (entry: Entry) => unknown): boolean => replayed.some(test);
  const [table, rows] = [valueOf(facts.table), valueOf(facts.rows)?.byId];
  const ids = replayed.flatMap(({ record }) => record?.id ?? []);
  const repeated = [...groupBy(ids, (id) => id)].flatMap(([id, same]) =>
    same.length > 1 || rows?.get(id)?.length ? [id] : [],
  );
  return [
    ...warning(
      repeated.length > 0,
      "duplicates",
      `${plural(repeated.length, "id")} would have more than one row`,
      `Another record with the same id has a row, or is replayed too. If that is the same event, take it out of the file: ${listed(repeated.map(code), 10)}.`,
    ),
    ...warning(
      !valueOf(facts.replays)?.whole,
      "duplicates",
      "Only the end of the topic was searched for an earlier replay",
      "The step that sends them searches further, and sends nothing unless it can search it all.",
    ),
    ...warning(
      valueOf(facts.ledger)?.offsetsRestarted === true || some(({ decision }) => decision.reason === "old-token"),
      "deduplicated",
      "The replay may be deduplicated too",
      "The topic's offsets started again, and the table remembers tokens from before. A replayed batch that meets one is discarded. Set the table's deduplication window to 0 until the offsets have passed the old ones.",
    ),
    ...warning(
      some(({ decision }) => decision.reason === "removed") && table?.deduplicationWindow !== 0,
      "deduplicated",
      "Rewinding the group would restore nothing",
      "The table still knows the tokens of deleted rows and would discard the same batches. The commands here give the records new offsets, and so new tokens.",
    ),
    ...warning(
      true,
      "duplicates",
      "Every other consumer of the topic gets these records again",
      "They go back into the topic with new offsets and timestamps. Do not rewind the group instead: it would also repeat the records around them.",
    ),
    ...warning(
      valueOf(facts.topicSettings)?.compacted === true,
      "other",
      "Compaction can take a record away before it is saved",
      "Save them soon, and check the files against the plan's ids.",
    ),
  ];
}

const MOST_SUSPECTS = 200;

/** What to do about the missing records. Null where none is missing and nothing invites a harmful replay. */
export function planOf(investigated: Case, stages: Assessed[]): Plan | null {
  const { entries, facts, accounting } = investigated;
  const missing = entries.filter(({ decision }) => needsReplay(bucketOf(decision)));
  const neverProduced = accounting?.neverProduced ?? 0;
  const cautions = doNotReplay(investigated);
  if (missing.length + neverProduced + cautions.length === 0) return null;

  const sourceFor = ({ record, decision }: Entry): PlanRecord["source"] =>
    sourceOf({ bucket: bucketOf(decision), firstMs: record?.timestampMs ?? null });
  const replayable = missing.filter((entry) => sourceFor(entry) !== "upstream");
  const total = sumOf(missing, sizeOf) + neverProduced;
  const records: PlanRecord[] = [
    ...replayable.slice(0, MOST_PLAN_RECORDS).map((entry) => ({
      id: entry.record?.id ?? null,
      partition: entry.partition,
      offset: String(entry.start),
      ...(typeof entry.record?.eventMs === "number" && { eventTime: instantOf(entry.record.eventMs) }),
      bucket: bucketOf(entry.decision),
      source: sourceFor(entry),
    })),
    ...unsentRecords(facts),
  ].slice(0, MOST_PLAN_RECORDS);
  return {
    ongoing: ongoingOf(investigated),
    ranges: planRanges(investigated.segments, facts, { topic: facts.target.topic ?? "" }),
    records,
    recordsComplete: records.length === total,
    suspects: suspectsAmong(replayable, MOST_SUSPECTS),
    ...stepsOf(investigated, stages, replayable, total - replayable.length),
    ...(missing.length > 0 && !valueOf(facts.replays)?.whole && { mayMissReplay: true }),
    warnings: [...cautions, ...replayHazards(investigated, replayable)],
  };
}
