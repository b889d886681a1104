import { batches, batchesIn, countOf, offsetsPhrase, subject, withReason } from "@/lib/core/phrases";
import { recordsIn } from "@/lib/core/segments";
import type { Rule, StageDefinition } from "@/lib/core/stage";
import { sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { forRecords } from "@/lib/pipelines/clickhouse/for-records";
import { agree, plural } from "@/lib/wording/count";
import { hasMoreRowsThanOffsets } from "../batch-outcome";
import { goesByIds } from "../coverage-gaps";
import { coverageGapRules } from "./coverage-gaps";
import { failureRules, insertEvidence } from "./failures";

const rewritten: Rule = {
  id: "insert.rewritten",
  meaning:
    "More than one insert wrote the same offsets, or one wrote its records several times. It cannot, without `identity`, see that the copies were deleted since.",
  explains: "wrong-rows",
  cause: "Some batches were stored more than once.",
  causeAsWarning: true,
  check: (investigated) => {
    const twice = investigated.segments.filter((segment) => segment.rewritten);
    const surplus = sumOf(twice, (segment) => segment.duplicates) + investigated.strayRows;
    if (twice.length === 0) return null;
    if (
      twice.every(({ attempt = null }) => hasMoreRowsThanOffsets(attempt)) &&
      !valueOf(investigated.facts.table)?.fedByView
    ) {
      return {
        effect: "failing",
        label: `${plural(surplus, "row")} sent again`,
        summary: `The consumer sent ${plural(surplus, "duplicate row")} within ${agree(batchesIn(twice), "a batch", "its batches")}`,
        detail: `The inserts of ${offsetsPhrase(twice)} wrote more rows than their tokens name offsets. The connector does that when it retries with \`bufferCount\` set.`,
        nextStep:
          "Delete the surplus rows, and turn `bufferCount` off. If one record is meant to make several rows, they are no duplicates.",
        evidence: insertEvidence(investigated),
      };
    }
    const table = valueOf(investigated.facts.table);
    // Only replicated tables deduplicate by default.
    const unguarded = table?.deduplicationWindow === 0 || (table?.deduplicationWindow === null && !table.replicated);
    const window = `${table?.replicated ? "" : "non_"}replicated_deduplication_window`;
    const [why, fix] = unguarded
      ? ["The table has no deduplication window.", `Set \`${window}\` on the table.`]
      : valueOf(investigated.facts.connectorSettings)?.insertsAsync
        ? [
            "Asynchronous inserts are deduplicated only with `async_insert_deduplicate=1`, and only with the same bounds.",
            "Set that in `clickhouseSettings`, or insert with `async_insert=0`.",
          ]
        : withReason(investigated, "no-quorum").some((segment) => segment.rewritten)
          ? [
              "An insert that times out waiting for its quorum keeps its rows, and its retries were not deduplicated.",
              "Keep `insert_deduplicate` on, and behind a view set `deduplicate_blocks_in_dependent_materialized_views=1`.",
            ]
          : [
              "Deduplication only catches a batch that comes back with the same bounds, and soon enough.",
              "Turn on `exactlyOnce` in the connector.",
            ];
    return {
      effect: surplus > 0 ? "failing" : "warning",
      label: surplus > 0 ? `${plural(surplus, "row")} written again` : "Batches written again",
      summary: `Redelivered batches ${surplus > 0 ? `left ${plural(surplus, "duplicate row")}` : "may have left duplicate rows"}`,
      detail: `More than one insert wrote ${offsetsPhrase(twice)}. ${why}`,
      nextStep: `Delete the surplus rows. ${fix}`,
      evidence: insertEvidence(investigated),
    };
  },
};

/** None of these fails the stage or leaves it unknown. */
const notes: Rule[] = [
  {
    id: "insert.queued",
    meaning: "A batch is short, and the Distributed table has files queued.",
    explains: "delay",
    cause: "Records are queued between the database's servers.",
    causeAsWarning: true,
    check: forRecords("queued", (segments, investigated) => ({
      effect: "warning",
      certainty: "inferred",
      when: "now",
      label: `${countOf(segments)} queued`,
      summary: `${subject(segments, "is", "are")} queued for a shard of the Distributed table`,
      detail: `The inserts of ${offsetsPhrase(segments)} were accepted, and a shard has not received its share.`,
      nextStep: "Do not replay them: they arrive once the shard does. system.distribution_queue has its last error.",
      evidence: [...investigated.facts.queuedFiles.evidence, ...insertEvidence(investigated)],
    })),
  },
  {
    id: "insert.offsets-restarted",
    meaning:
      "The logs hold offsets past the end of the topic. It cannot account for the records of the topic's earlier life.",
    check: (investigated) =>
      valueOf(investigated.facts.ledger)?.offsetsRestarted
        ? {
            effect: "warning",
            label: "Offsets started again",
            summary: "The logs hold offsets that the topic has not reached",
            detail:
              "The topic was recreated or cut back. Its earlier records are not in this run's accounting, and new batches can meet their tokens.",
            nextStep: "Compare the table with upstream for the time before that.",
            evidence: investigated.facts.ledger.evidence,
          }
        : null,
  },
  {
    id: "insert.late-commit",
    meaning: "The part was written, though the query failed or logged no end.",
    check: forRecords("late-commit", (segments, investigated) => ({
      effect: "info",
      label: "Late commit",
      summary: `${batches(segments)} ${agree(batchesIn(segments), "looks", "look")} unfinished in query_log, but ${agree(batchesIn(segments), "was", "were")} written`,
      detail: `system.part_log has the parts for ${offsetsPhrase(segments)}. The client may have given up before the insert committed.`,
      nextStep: "Do not replay these records: their rows are there.",
      evidence: insertEvidence(investigated),
    })),
  },
  {
    id: "insert.quorum-timeout",
    meaning:
      "An insert stored its part on one replica, and ended with error 319 because too few others fetched it in time.",
    check: forRecords("no-quorum", (segments, investigated) => ({
      effect: "warning",
      label: "Quorum timed out",
      summary: `${batches(segments)} timed out waiting for a quorum, but ${agree(batchesIn(segments), "was", "were")} written`,
      detail: `The inserts of ${offsetsPhrase(segments)} ended with error 319. The replica that took them had stored the rows, and too few others fetched them within \`insert_quorum_timeout\`.`,
      nextStep:
        "Do not replay these records: their rows are there. Find out why the other replicas were slow to fetch.",
      evidence: [...insertEvidence(investigated), ...investigated.facts.replicas.evidence],
    })),
  },
  {
    id: "insert.deduplicated",
    meaning: "A repeat of a written batch was discarded, on whichever replica it reached.",
    check: forRecords("deduplicated", (segments, investigated) => ({
      effect: "info",
      label: "Retry deduplicated",
      summary: `${batches(segments)} ${agree(batchesIn(segments), "was", "were")} sent again and deduplicated`,
      detail: `query_log counts the rows of ${offsetsPhrase(segments)} twice. ClickHouse knew the repeat's token, so they were written once.`,
      nextStep: null,
      evidence: insertEvidence(investigated),
    })),
  },
  {
    id: "insert.restored",
    meaning:
      "Records that no insert wrote have a row with their id, and with their event time or else their other values, and the table was written to after they failed. A row that differs leaves its record unknown. It cannot compare a field that had to be mended, nested fields, or anything behind a view, so an older row that differs only there looks the same.",
    check: forRecords("restored", (segments, investigated) => ({
      effect: investigated.scope.eventTime ? "info" : "warning",
      certainty: "inferred",
      label: "Restored, going by ids",
      summary: `${subject(segments, "was", "were")} passed over, but ${agree(recordsIn(segments), "is", "are")} in the table now`,
      detail: `No insert wrote ${offsetsPhrase(segments)}, yet rows with their ${investigated.scope.eventTime ? "ids and times are there, as after a replay." : "ids are there, and agree with them as far as they could be compared. A replay looks like that, and so can an older record with the same id."}`,
      nextStep: investigated.scope.eventTime
        ? "Do not replay them again."
        : "If nobody replayed them, the ids are not unique: add `eventTime`, or a field to `identity`, and run again.",
      evidence: insertEvidence(investigated),
    })),
  },
  {
    id: "insert.remembered",
    meaning:
      "Watch saw these offsets' inserts while the logs had them, and has seen no later insert of them. It cannot see into a time for which neither a check nor a log is left. The table's row counts must then match the traffic exactly.",
    check: ({ facts }) => {
      const recalled = valueOf(facts.recalled);
      if (!recalled || recalled.runs.length === 0) return null;
      const since = recalled.counted
        ? "For some of the time since, no log is left. The table's row counts show no rewind or deletion then, but a small one on a busy table could hide in them."
        : "The checks since then, and the logs, show every later insert and deletion.";
      return {
        effect: recalled.counted ? "warning" : "info",
        certainty: recalled.counted ? "inferred" : "proven",
        label: "From watch's ledger",
        summary: "ClickHouse's logs no longer show all of the window, so the ledger that watch kept was used",
        detail: `${plural(recalled.runs.length, "check")} saw the inserts of ${offsetsPhrase(recalled.covered)}. ${since}`,
        nextStep: recalled.counted ? "Before a replay, make sure that nobody has rewound the group meanwhile." : null,
        evidence: facts.recalled.evidence,
      };
    },
  },
];

export const insertStage: StageDefinition = {
  id: "insert",
  rules: [...failureRules, rewritten, ...coverageGapRules, ...notes],
  readings: ({ facts }) => [
    facts.ledger,
    facts.laterFailures,
    facts.arrivals,
    facts.unloggedParts,
    facts.logs,
    facts.viewRuns,
    facts.queuedFiles,
    facts.nodes,
    facts.replicas,
  ],
  skipped: ({ scope, facts }) => goesByIds(scope, facts),
  describe: ({ scope, segments, facts }) => {
    if (goesByIds(scope, facts)) return { headline: "Decided by id", note: "Its inserts name no offsets" };
    const written = segments.filter(({ logged, bucket }) => logged && bucket !== "byDesign");
    const nodes = valueOf(facts.nodes)?.answered.length;
    return {
      headline: written.length > 0 ? `${countOf(written)} written` : "No batch to check",
      note: nodes === undefined || !facts.ledger.ok ? "" : `From the logs of ${plural(nodes, "node")}`,
    };
  },
};
