import type { Case } from "@/lib/core/case";
import { code, offsetsPhrase, replayPhrase, subject, timePhrase, withReason } from "@/lib/core/phrases";
import { recordsIn, type Segment } from "@/lib/core/segments";
import type { Draft, Rule, StageDefinition } from "@/lib/core/stage";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import type { Placement } from "../placement";
import { coverageGapRules, placementOf } from "./coverage-gaps";
import { replicaRules } from "./replicas";

function movesPhrase(segments: Segment[], placement: Placement | null): string {
  const moves = segments.flatMap(({ misplacement: moved }) => {
    if (!moved) return [];
    const expected = placement?.partitionFor(moved.expectedDay);
    const actual = moved.partitionId ?? placement?.partitionFor(moved.actualDay);
    if (expected && actual)
      return expected === actual
        ? `in partition ${actual} under another time`
        : `in partition ${actual} and not in ${expected}`;
    return moved.actualDay === moved.expectedDay
      ? "under another time of the same day"
      : `under ${moved.actualDay} and not ${moved.expectedDay}`;
  });
  return `They are ${listed(distinct(moves), 3)}.`;
}

const misplaced: Rule = {
  id: "partition.misplaced",
  meaning:
    "Rows are under another day or time than their records say. Without `identity` it is inferred from the column's zone. It cannot know which zone was meant.",
  explains: "wrong-rows",
  cause: "Some records are stored under the wrong day or time.",
  check: (investigated) => {
    const { scope, facts } = investigated;
    const placement = placementOf(investigated);
    const column = code(scope.eventTime?.column ?? "");
    const zones = `The table reckons ${column} in ${placement?.tableZone ?? ""}, and the pipeline reckons days in ${scope.timezone}.`;
    return [...groupBy(withReason(investigated, "misplaced"), (segment) => segment.misplacement?.kind)].map(
      ([kind, segments]): Draft => {
        const rows = plural(recordsIn(segments), "row");
        const epoch = segments.some(({ misplacement }) => !/^(19[89]|20)/.test(misplacement?.actualDay ?? ""));
        const shifted = epoch
          ? "That is the mark of a time in the wrong unit, or of a field that the insert did not fill."
          : `A time with no zone is read in the column's. ${zones}`;
        return {
          effect: "failing",
          certainty: segments.every(({ method }) => method === "identity") ? "proven" : "inferred",
          label: kind === "zone" ? `${rows} in another day` : `${rows} with a wrong time`,
          summary: `${rows} ${agree(recordsIn(segments), "is", "are")} in the table, under another ${kind === "zone" ? "day" : "time"}`,
          detail: `${movesPhrase(segments, placement)} ${kind === "zone" ? zones : shifted}`,
          nextStep:
            kind === "zone"
              ? `Do not replay them. Query with an explicit zone, such as ${code(`toDate(${scope.eventTime?.column ?? ""}, '${scope.timezone}')`)}, or declare the column in the pipeline's zone.`
              : "Mend how the time is converted, then rewrite these rows. A replay alone would add a second copy.",
          evidence: evidenceOf(facts.rows, facts.table, facts.tablePartitions),
        };
      },
    );
  },
};

const deletedIn = (investigated: Case): Segment[] =>
  withReason(investigated, "removed").filter(({ removal }) => removal?.kind !== "lost-part");

const removed: Rule = {
  id: "partition.removed",
  meaning:
    "Written rows are gone, and a TTL, DELETE, DROP, RENAME or OPTIMIZE … DEDUPLICATE came after them. It cannot evaluate the statement's condition. It names the first that can have applied.",
  cause: "Records were stored, and later deleted from the database.",
  check: (investigated) =>
    [...groupBy(deletedIn(investigated), (segment) => segment.removal)]
      .slice(0, 10)
      .map(([removal, segments]): Draft => ({
        effect: "failing",
        certainty: "inferred",
        label: `${plural(recordsIn(deletedIn(investigated)), "row")} deleted`,
        summary: `${subject(segments, "was", "were")} written and later deleted`,
        detail: `The rows of ${offsetsPhrase(segments)} are gone.${removal ? ` The likely cause is ${removal.what}, at ${timePhrase(investigated, removal.atMs, true)}.` : ""} ${replayPhrase(investigated, segments)}`,
        nextStep:
          "If that was not intended, replay them under new offsets. Rewinding the group may restore nothing, since their old tokens can still be deduplicated.",
        evidence: evidenceOf(investigated.facts.removals, investigated.facts.rows),
      })),
};

const duplicates: Rule = {
  id: "partition.duplicates",
  meaning:
    "An id has several rows with one record's values, and the logs show no second write. A row with other values is another record's, as in a table that several topics share.",
  explains: "wrong-rows",
  cause: "Some records are stored more than once.",
  check: ({ segments, facts }) => {
    const twice = segments.filter((segment) => segment.duplicates > 0 && !segment.rewritten);
    if (twice.length === 0) return null;
    const surplus = plural(
      sumOf(twice, (segment) => segment.duplicates),
      "duplicate row",
    );
    return {
      effect: "failing",
      label: surplus,
      summary: `The table has ${surplus}`,
      detail: `The ids of ${offsetsPhrase(twice)} have several rows with the same values. The logs show no second write of those offsets, so the copies came from a producer's retry, a replay, another writer, or an insert that is not logged.`,
      nextStep: "Delete the surplus rows. If one id is meant to have several rows, add a field to `identity`.",
      evidence: facts.rows.evidence,
    };
  },
};

const spared: Rule = {
  id: "partition.no-row-by-design",
  meaning: "A later change of the same id replaced or cancelled their rows.",
  check: (investigated) => {
    const count = recordsIn(withReason(investigated, "collapsed"));
    if (count === 0) return null;
    const { table } = investigated.facts;
    return {
      effect: "info",
      certainty: "inferred",
      label: `${formatCount(count)} replaced`,
      summary: `${plural(count, "record")} ${agree(count, "was", "were")} replaced or cancelled by a later change, as the table's engine intends`,
      detail: `They reached ClickHouse, and ${valueOf(table)?.engine ?? ""} folded them into later changes of the same ids.`,
      nextStep: null,
      evidence: table.evidence,
    };
  },
};

const folded: Rule = {
  id: "partition.ids-folded",
  meaning:
    "Written records have no row with their id, in a ReplacingMergeTree whose sorting key lacks the identity. They count as removed. It cannot say which row took each one's place.",
  mendFirst: true,
  cause: "The database took different records for one, and kept only one of them.",
  caveat: "Whether the database was meant to merge some different records into one.",
  check: (investigated) => {
    const segments = withReason(investigated, "folded");
    if (segments.length === 0) return null;
    const { facts } = investigated;
    return {
      effect: "failing",
      certainty: "inferred",
      label: `${plural(recordsIn(segments), "id")} folded away`,
      summary: `${subject(segments, "has", "have")} no row with ${agree(recordsIn(segments), "its", "their")} id, because ${valueOf(facts.table)?.engine ?? ""} folded ${agree(recordsIn(segments), "it", "them")} into others`,
      detail: `The engine keeps one row for each sorting key, and that key is not the pipeline's identity. See ${offsetsPhrase(segments)}.`,
      nextStep:
        "Make a table whose ORDER BY has the identity's columns before any replay, which this one would fold away too. If these records are versions of one row, set `identity` to the sorting key.",
      evidence: evidenceOf(facts.table, facts.rows),
    };
  },
};

export const partitionStage: StageDefinition = {
  id: "partition",
  rules: [misplaced, removed, ...replicaRules, duplicates, ...coverageGapRules, folded, spared],
  readings: ({ facts }) => [facts.rows, facts.tablePartitions, facts.table, facts.removals],
  describe: (investigated) => {
    const found = investigated.segments.filter(({ bucket, method }) => bucket === "present" && method === "identity");
    const placement = placementOf(investigated);
    return {
      headline: found.length > 0 ? `${plural(recordsIn(found), "row")} found in place` : "No row to check",
      note: placement ? `Table's days are in ${placement.tableZone}` : "",
    };
  },
};
