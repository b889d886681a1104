import type { Case } from "@/lib/core/case";
import type { Entry } from "@/lib/core/classification";
import { code, countOf, offsetsPhrase, withReason } from "@/lib/core/phrases";
import { recordsIn, type Segment } from "@/lib/core/segments";
import { isInTable } from "@/lib/model/accounting";
import { groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { PlanWarning } from "@/lib/model/plan";
import { listed, plural } from "@/lib/wording/count";

const warning = (applies: boolean, kind: PlanWarning["kind"], summary: string, detail: string): PlanWarning[] =>
  applies ? [{ kind, summary, detail }] : [];

/** Records that look missing from somewhere, and that a replay would write twice. The plan's commands leave them out. */
export function doNotReplay(investigated: Case, delayed: boolean): PlanWarning[] {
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
      segments.filter(({ letter, bucket }) => letter && isInTable(bucket)),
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
      delayed ? inBucket("pending") : [],
      "still on the way",
      "The rows arrive by themselves once the hold-up is cleared.",
    ),
    ...about(inBucket("unknown"), "that could not be decided", "The rows may be in the table. Settle that first."),
  ];
}

/** Ids that would end up with more than one row. */
export function repeatHazards({ facts }: Case, replayed: Entry[]): PlanWarning[] {
  const byId = groupBy(
    replayed.flatMap(({ record }) => record?.id ?? []),
    (id) => id,
  );
  const rows = valueOf(facts.rows)?.byId;
  const repeated = [...byId].flatMap(([id, same]) => (same.length > 1 || rows?.get(id)?.length ? [id] : []));
  return [
    ...warning(
      repeated.length > 0,
      "duplicates",
      `${plural(repeated.length, "id")} would have more than one row`,
      `Another record with the same id has a row, or is replayed too. If that is the same event, take it out of the file: ${listed(repeated.map(code), 10)}.`,
    ),
  ];
}

/** What can go wrong with the replay that the plan does propose. */
export function replayHazards({ facts }: Case, replayed: Entry[]): PlanWarning[] {
  if (replayed.length === 0) return [];
  const some = (test: (entry: Entry) => unknown): boolean => replayed.some(test);
  const table = valueOf(facts.table);
  return [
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
      table?.collapses === true || valueOf(facts.topicSettings)?.compacted === true,
      "other",
      "An old version may replace a newer one",
      "In a compacted topic or a collapsing table, a replayed record counts as the latest for its key. Compaction can also take a record away before it is saved, so check the files against the plan's ids.",
    ),
  ];
}
