import type { Case } from "@/lib/core/case";
import { lacksUnnamedRows } from "@/lib/core/classification";
import {
  batches,
  batchesIn,
  causesPhrase,
  code,
  countOf,
  offsetsPhrase,
  replayPhrase,
  subject,
} from "@/lib/core/phrases";
import type { Reason } from "@/lib/core/reasons";
import type { Segment } from "@/lib/core/segments";
import type { About, Rule } from "@/lib/core/stage";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf, valueOf } from "@/lib/model/observed";
import { forRecords } from "@/lib/pipelines/clickhouse/for-records";
import { agree, listed, plural } from "@/lib/wording/count";
import { without } from "../../partition-spans";
import { consumerMayDrop, describeLoss, passedOver, skippedByState } from "../../writers/passed-over";

/** The list of irregular inserts is the later of the ledger's readings, and the one to open first here. */
export const insertEvidence = ({ facts }: Case): string[] => [
  ...facts.ledger.evidence.toReversed(),
  ...facts.rows.evidence,
];

const failedAmong =
  (...buckets: Segment["bucket"][]) =>
  ({ segments }: Case): Segment[] =>
    segments.filter(({ attempt, bucket }) => attempt?.ending === "failed" && buckets.includes(bucket));

const errorCodes = (segments: Segment[]): string =>
  listed(distinct(segments.map(({ attempt }) => attempt?.errorCode ?? 0)));

const failed: Rule = {
  id: "insert.failed",
  meaning:
    "An insert failed, and no other wrote its offsets. It cannot say which row ClickHouse refused, beyond its own message.",
  cause: "The database refused some batches.",
  check: forRecords(failedAmong("lost", "deadLettered"), (segments, investigated) => {
    const looked = segments.every(({ method }) => method === "identity")
      ? ", and a look-up found no row of theirs"
      : "";
    return {
      effect: "failing",
      label: `${batches(segments)} failed`,
      summary: `${batches(segments)} failed with code ${errorCodes(segments)} and ${agree(batchesIn(segments), "was", "were")} never written`,
      detail: `No part holds ${offsetsPhrase(segments)}${looked}.${causesPhrase(segments.map((segment) => ({ ...segment, letter: null })))}`,
      nextStep: "Mend the record or the table that the error names before replaying, or the batch will fail again.",
      evidence: insertEvidence(investigated),
    };
  }),
};

const refused: Rule = {
  id: "insert.refused",
  meaning: "An insert failed, and the consumer has not gone past it.",
  explains: "delay",
  cause: "The database keeps refusing a batch, and the rest wait behind it.",
  check: forRecords(failedAmong("pending"), (segments, investigated) => ({
    effect: "failing",
    label: `${batches(segments)} refused`,
    summary: `ClickHouse refuses ${batches(segments)} with code ${errorCodes(segments)}`,
    detail: `The consumer has not gone past ${offsetsPhrase(segments)}, so nothing is lost yet.${causesPhrase(segments)}`,
    nextStep: "Remove the cause. The consumer then sends these records again, so do not replay them.",
    evidence: insertEvidence(investigated),
  })),
};

/** With Kafka out of reach there is no accounting, and the logs still show which batches were never made good. */
const failedUnplaced: Rule = {
  id: "insert.failed-unplaced",
  meaning:
    "With Kafka out of reach: an insert failed in the window, and no later one is logged. It cannot say whether the consumer went past it.",
  cause: "The database refused some batches.",
  check: (investigated) => {
    const ledger = valueOf(investigated.facts.ledger);
    if (!ledger || investigated.accounting !== null) return null;
    const written = [...ledger.written, ...ledger.attempts.filter((attempt) => attempt.partRows > 0)];
    const open = ledger.attempts.filter(
      (attempt) =>
        attempt.ending === "failed" &&
        attempt.startedMs >= investigated.scope.fromMs &&
        attempt.startedMs < investigated.scope.toMs &&
        without([attempt], written).length > 0,
    );
    if (!open[0]) return null;
    const count = plural(distinct(open.map(({ token }) => token)).length, "batch", "batches");
    return {
      effect: "failing",
      certainty: "inferred",
      label: `${count} failed`,
      summary: `${count} failed in the window, and no later insert is logged`,
      detail: `They are ${offsetsPhrase(open)}. The cause: ${code(open[0].error)}. Without Kafka it is unknown whether the consumer went past them.`,
      nextStep: "Run again once Kafka answers, before replaying anything.",
      evidence: insertEvidence(investigated),
    };
  },
};

const neverWritten: Rule = {
  id: "insert.never-sent",
  meaning:
    "Records were passed over, though the connector is now set to stop at any failure. It cannot tell an earlier config from offsets that were moved by hand, or read the state that `exactlyOnce` stores.",
  cause: "Some records were never sent to the database.",
  check: (investigated) => {
    const lost = passedOver(investigated).filter(({ reason }) => reason !== "insert-failed");
    if (lost.length === 0 || consumerMayDrop(investigated)) return null;
    const { detail, evidence } = describeLoss(investigated, lost);
    const { why, fix } = skippedByState(investigated, lost) ?? {
      why: "The connector's config as it is now would have stopped it, so either it was different then, or the group's offsets were moved by hand.",
      fix: "",
    };
    return {
      effect: "failing",
      label: `${countOf(lost)} never written`,
      summary: `${subject(lost, "was", "were")} passed over and never written`,
      detail: `${detail} ${why}`,
      nextStep: `${fix} Replay exactly these offsets.`.trim(),
      evidence,
    };
  },
};

/** A loss inside ClickHouse, behind an insert that it acknowledged. A replay would be lost the same way. */
function discarded(reason: Reason, text: About & Record<"label" | "what" | "why" | "fix", string>): Rule {
  return {
    ...text,
    mendFirst: true,
    check: forRecords(reason, (lost, investigated) => ({
      effect: "failing",
      label: text.label,
      summary: `${subject(lost, "was", "were")} ${text.what}`,
      detail: `${text.why} Missing: ${offsetsPhrase(lost)}.${causesPhrase(lost)} ${replayPhrase(investigated, lost)}`,
      nextStep: `${text.fix} Then replay only these records.`,
      evidence: [
        ...(reason === "view-failed" ? evidenceOf(investigated.facts.viewRuns) : []),
        ...insertEvidence(investigated),
      ],
    })),
  };
}

const shortBatch: Rule = {
  id: "insert.short-batch",
  meaning: "A batch wrote fewer rows than it has records. It cannot say which are missing, without `identity`.",
  cause: "Some batches were only partly stored.",
  check: forRecords("short-batch", (segments, investigated) => {
    const proven = segments.some(lacksUnnamedRows);
    return {
      effect: proven ? "failing" : "unknown",
      label: `${batches(segments)} written short`,
      summary: `${batches(segments)} wrote fewer rows than there are records`,
      detail: `The logs cannot say which records have no row. Undecided: ${offsetsPhrase(segments)}.${causesPhrase(segments)}`,
      nextStep: `${investigated.scope.identity ? "Look for their rows by hand: their ids could not be read or looked up." : "Give the pipeline an `identity` and run again."} Do not replay these batches whole: most of their rows are there.`,
      evidence: insertEvidence(investigated),
    };
  }),
};

export const failureRules: Rule[] = [
  failed,
  refused,
  failedUnplaced,
  neverWritten,
  discarded("rows-skipped", {
    id: "insert.rows-skipped",
    meaning:
      "An insert that allowed errors wrote too few rows, and these ids are missing. It cannot say which of them was the bad one.",
    cause: "The database skipped badly formed records and reported success.",
    label: "Bad rows skipped",
    what: "skipped by ClickHouse in an insert that succeeded",
    why: "`input_format_allow_errors_num` or `input_format_allow_errors_ratio` lets an insert succeed without its bad rows. After one, ClickHouse skips to the end of the line, which can take good rows of the batch with it.",
    fix: "Turn that setting off and mend the records.",
  }),
  discarded("view-failed", {
    id: "insert.view-failed",
    meaning: "A materialized view threw while its insert succeeded. It cannot speak for the view's other targets.",
    cause: "A step inside the database failed, and the failure was ignored.",
    label: "A view threw",
    what: "lost in a materialized view that threw",
    why: "With `materialized_views_ignore_errors` the insert succeeds, and only system.query_views_log has the error.",
    fix: "Turn that setting off and mend the view or the records.",
  }),
  discarded("no-part", {
    id: "insert.no-part",
    meaning:
      "An insert was acknowledged, and the ids are not in the table. It cannot tell a failed asynchronous insert from a missing view or a lost shard file.",
    cause: "The database accepted some batches but did not store them.",
    label: "Acknowledged, not written",
    what: "acknowledged by ClickHouse and never stored",
    why: "An asynchronous insert that fails later does that, as does a Null table with no view or a shard that never got its rows.",
    fix: "Check the way from the table that the consumer inserts into to the one that holds the rows.",
  }),
  discarded("flush-failed", {
    id: "insert.flush-failed",
    meaning:
      "An asynchronous insert was acknowledged, and `asynchronous_insert_log` has its parse error or its failed flush. It cannot say which insert spoiled a flush that held several.",
    cause: "The database accepted some batches, and then failed to store them.",
    label: "Acknowledged, then failed",
    what: "acknowledged as an asynchronous insert, which then failed",
    why: "With `wait_for_async_insert=0` ClickHouse answers before it reads the rows, and only system.asynchronous_insert_log has the error.",
    fix: "Set `wait_for_async_insert=1`, and mend what the error names.",
  }),
  discarded("old-token", {
    id: "insert.old-token",
    meaning:
      "A batch was deduplicated against other records with the same token. It cannot see the topic's id. It goes by the ids, or by an older insert with another size or with offsets past the end.",
    cause: "The database mistook new batches for repeats, and discarded them.",
    label: "Wrongly deduplicated",
    what: "deduplicated against an older batch",
    why: "The token was seen before with other records, as happens when a topic is recreated and its offsets start again.",
    fix: "Make sure that the replay gets other offsets, and so other tokens.",
  }),
  shortBatch,
];
