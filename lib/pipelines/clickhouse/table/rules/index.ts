import type { Case } from "@/lib/core/case";
import { code, offsetsPhrase, replayPhrase, subject, timePhrase, withReason } from "@/lib/core/phrases";
import { recordsIn, type Segment } from "@/lib/core/segments";
import type { Draft, Rule, StageDefinition } from "@/lib/core/stage";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { forRecords } from "@/lib/pipelines/clickhouse/for-records";
import { agree, formatCount, listed, plural } from "@/lib/wording/count";
import { formatDuration } from "@/lib/wording/time";
import { valueRules } from "../../values/rules";
import type { Placement } from "../placement";
import { coverageGapRules, placementOf } from "./coverage-gaps";

// A replica of a busy table is always a second or so behind.
const LEAST_DELAY_MS = 5000;

const partLost: Rule = {
  id: "partition.part-lost",
  meaning:
    "No node has the rows, and the table has since lost a part, on every replica or as a broken one at a restart. It cannot look into the part. Without `identity`, every earlier record of the window is unknown.",
  mendFirst: true,
  cause: "The database stored some records and then lost the files that held them.",
  check: (investigated) => {
    const { segments, facts } = investigated;
    const gone = segments.filter(({ removal, bucket }) => removal?.kind === "lost-part" && bucket !== "unknown");
    if (gone.length === 0) return null;
    const parts = listed(distinct(gone.map(({ removal }) => removal?.what ?? "")), 3);
    return {
      effect: "failing",
      certainty: "inferred",
      label: "A part was lost",
      summary: `${subject(gone, "is", "are")} gone with a part that ClickHouse lost`,
      detail: `No node has the rows of ${offsetsPhrase(gone)}. The likely cause is ${parts}. ${replayPhrase(investigated, gone)}`,
      nextStep:
        "If a sound copy of the part is left, on a dead replica's disk or in a backup, attach it. Otherwise replay these records under new offsets. `insert_quorum` guards against the loss of one replica.",
      evidence: evidenceOf(facts.removals, facts.replicas, facts.rows),
    };
  },
};

const replicaBehind: Rule = {
  id: "partition.replica-behind",
  meaning:
    "A replica is read-only, or 5 s or more behind, so a query that reaches it can miss rows that others have. It cannot say which rows it lacks. A row is present when any replica has it.",
  check: ({ facts, scope }) => {
    const nowMs = Math.max(0, ...(valueOf(facts.nodes)?.answered ?? []).map((node) => node.nowMs));
    const behind = (valueOf(facts.replicas) ?? []).filter(
      ({ readOnly, delayMs = 0 }) =>
        readOnly === true || (delayMs >= LEAST_DELAY_MS && nowMs - delayMs < scope.toMs + scope.limits.stalledAfterMs),
    );
    if (behind.length === 0) return null;
    const states = behind.map(({ node, readOnly, delayMs = 0, partsToFetch = 0 }) =>
      readOnly
        ? `${node} is read-only`
        : `${node} is ${formatDuration(delayMs)} behind, with ${plural(partsToFetch, "part")} to fetch`,
    );
    return {
      effect: "warning",
      label: `${plural(behind.length, "replica")} behind`,
      summary: `${plural(behind.length, "replica")} ${agree(behind.length, "is", "are")} behind, so a query there can miss rows`,
      detail: `${listed(states, 5)}. A row counts as present when any replica has it.`,
      nextStep:
        "Do not replay rows that another replica has. system.replication_queue on that node says what holds it up.",
      evidence: facts.replicas.evidence,
    };
  },
};

const replicasDiffer: Rule = {
  id: "partition.replicas-differ",
  meaning:
    "Some replicas have rows for these ids that others lack, and rows were removed since, a replica has a drop queued, or the tables do not replicate. It cannot say whether the rows are still to be fetched or still to be removed, so their records are unknown.",
  check: ({ facts }) => {
    const ids = [...(valueOf(facts.rows)?.disputed ?? [])];
    if (ids.length === 0) return null;
    const [cause, queue] = valueOf(facts.table)?.unreplicatedCopies
      ? [
          "The Distributed table writes to each replica on its own, and no replica fetches what it lacks",
          "distribution",
        ]
      : ["A replica that has yet to carry out a drop or a delete still shows its rows", "replication"];
    return {
      effect: "warning",
      label: "Replicas differ",
      summary: `The replicas do not hold the same rows for ${plural(ids.length, "id")}`,
      detail: `${cause}, so the look-up decides nothing for ${listed(ids.map(code), 5)}.`,
      nextStep: `Replay and delete nothing yet. See system.${queue}_queue on each replica, and run again when they have caught up.`,
      evidence: evidenceOf(facts.rows, facts.replicas, facts.removals),
    };
  },
};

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
    "Rows are under another day or time than their records say. Without `identity` it is inferred from the column's zone.",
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
    const surplus = sumOf(twice, (segment) => segment.duplicates);
    return {
      effect: "failing",
      label: plural(surplus, "duplicate row"),
      summary: `The table has ${plural(surplus, "duplicate row")}`,
      detail: `The ids of ${offsetsPhrase(twice)} have several rows with the same values. The logs show no second write of those offsets, so the copies came from a producer's retry, a replay, another writer, or an insert that is not logged.`,
      nextStep: "Delete the surplus rows. If one id is meant to have several rows, add a field to `identity`.",
      evidence: facts.rows.evidence,
    };
  },
};

const spared: Rule = {
  id: "partition.no-row-by-design",
  meaning: "A later change of the same id replaced or cancelled their rows.",
  check: forRecords("collapsed", (segments, { facts: { table } }) => {
    const count = recordsIn(segments);
    return {
      effect: "info",
      certainty: "inferred",
      label: `${formatCount(count)} replaced`,
      summary: `${plural(count, "record")} ${agree(count, "was", "were")} replaced or cancelled by a later change, as the table's engine intends`,
      detail: `They reached ClickHouse, and ${valueOf(table)?.engine ?? ""} folded them into later changes of the same ids.`,
      nextStep: null,
      evidence: table.evidence,
    };
  }),
};

const folded: Rule = {
  id: "partition.ids-folded",
  meaning:
    "Written records have no row with their id, in a ReplacingMergeTree whose sorting key lacks the identity. They count as removed. It cannot say which row took each one's place.",
  mendFirst: true,
  cause: "The database took different records for one, and kept only one of them.",
  caveat: "Whether the database was meant to merge some different records into one.",
  check: forRecords("folded", (segments, { facts }) => ({
    effect: "failing",
    certainty: "inferred",
    label: `${plural(recordsIn(segments), "id")} folded away`,
    summary: `${subject(segments, "has", "have")} no row with ${agree(recordsIn(segments), "its", "their")} id, because ${valueOf(facts.table)?.engine ?? ""} folded ${agree(recordsIn(segments), "it", "them")} into others`,
    detail: `The engine keeps one row for each sorting key, and that key is not the pipeline's identity. See ${offsetsPhrase(segments)}.`,
    nextStep:
      "Make a table whose ORDER BY has the identity's columns before any replay, which this one would fold away too. If these records are versions of one row, set `identity` to the sorting key.",
    evidence: evidenceOf(facts.table, facts.rows),
  })),
};

export const partitionStage: StageDefinition = {
  id: "partition",
  rules: [
    misplaced,
    removed,
    partLost,
    replicaBehind,
    replicasDiffer,
    duplicates,
    ...valueRules,
    ...coverageGapRules,
    folded,
    spared,
  ],
  readings: ({ facts }) => [
    facts.rows,
    facts.values,
    facts.hops,
    facts.route,
    facts.tablePartitions,
    facts.table,
    facts.removals,
  ],
  describe: (investigated) => {
    const found = investigated.segments.filter(({ bucket, method }) => bucket === "present" && method === "identity");
    const placement = placementOf(investigated);
    return {
      headline: found.length > 0 ? `${plural(recordsIn(found), "row")} found in place` : "No row to check",
      note: placement ? `Table's days are in ${placement.tableZone}` : "",
    };
  },
};
