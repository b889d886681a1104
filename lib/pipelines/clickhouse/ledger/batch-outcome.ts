import type { Reason, ReasonIn } from "@/lib/core/reasons";
import type { Facts } from "@/lib/model/facts";
import type { Attempt, CoverageGap, ViewRun } from "@/lib/model/facts/ledger";
import { groupBy, sumOf } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { sizeOf } from "@/lib/model/span";

type IfMissing = ReasonIn<"lost"> | "maybe-by-design";

/** What ClickHouse's logs say of the batch that a record was in. */
export type BatchOutcome =
  | {
      says: "written";
      reason: Extract<Reason, "written" | "late-commit" | "no-quorum" | "deduplicated">;
      times: number;
      attempt: Attempt | null;
      /** Whether the rows were enough to include the batch's aborted and filtered records. */
      everyRecord: boolean;
      /** Rows that failed attempts left behind before another wrote the whole batch again. */
      strayRows: number;
      /** Batches with other bounds name its offset too. */
      contested?: true;
      /** A view made more rows of the batch than it has records. */
      fansOut?: true;
    }
  | { says: "thinned"; by: "view" | "engine"; attempt: Attempt }
  | { says: "queued"; attempt: Attempt }
  | { says: "short"; attempt: Attempt; reason: IfMissing; missing: number }
  /** Proven unless `coverageGap` says why not. `reason` is what it means if the record turns out to be missing. */
  | { says: "unwritten"; attempt: Attempt | null; reason: IfMissing; coverageGap: CoverageGap | null; recalled?: true };

export const isDelivered = (outcome: BatchOutcome): outcome is Extract<BatchOutcome, { says: "written" | "thinned" }> =>
  outcome.says === "written" || outcome.says === "thinned";

/** The rows that a batch should make, or null if not all of its records were read. */
export type ExpectedRows = { least: number; most: number } | null;

export const hasMoreRowsThanOffsets = (attempt: Attempt | null): boolean =>
  attempt !== null && attempt.partRows > sizeOf(attempt);

export function partLogCovers(facts: Facts, attempt: Attempt): boolean {
  const logs = valueOf(facts.logs) ?? [];
  const reaches = logs.length > 0 && logs.every((log) => (log.partLogSinceMs ?? Infinity) <= attempt.startedMs);
  return reaches || attempt.partsKnown === true;
}

export class BatchJudge {
  readonly #viewRuns: Map<string, ViewRun[]>;

  constructor(private readonly facts: Facts) {
    this.#viewRuns = groupBy(valueOf(facts.viewRuns) ?? [], (run) => run.queryId);
  }

  /** Elsewhere, a batch that is short by its aborted records shows that the consumer never saw them. */
  get mayFoldAborted(): boolean {
    const { connectorSettings, table } = this.facts;
    return valueOf(connectorSettings)?.isolation === "read_uncommitted" && valueOf(table)?.collapses === true;
  }

  /** `attempts` share one token, and are in the order in which they started. */
  judge(attempts: Attempt[], last: Attempt, expected: ExpectedRows): BatchOutcome {
    const buffered = attempts.findLast((attempt) => attempt.async);
    if (buffered) {
      const why = `The insert was asynchronous, so its rows are written together with others', under another query id. ${buffered.untraced?.reason ?? "The logs do not show which rows of which flush are its own."}`;
      return this.inconclusive(buffered, buffered.ending === "failed" ? "insert-failed" : "no-part", why);
    }
    const unsure = attempts.findLast(({ unconfirmedRows = 0 }) => unconfirmedRows > 0);
    if (unsure) {
      const why =
        "A part was logged with error 319, and nothing shows whether the table kept it. That takes `path_on_disk` in part_log, and SELECT on system.detached_parts.";
      return this.inconclusive(unsure, "insert-failed", why);
    }
    const needed = expected?.least ?? sizeOf(last);
    const whole = attempts.filter((attempt) => attempt.partRows >= Math.max(1, needed));
    const written = sumOf(attempts, (attempt) => attempt.partRows);
    const completed = attempts.find((attempt) => attempt.partRows + attempt.deduplicatedRows >= Math.max(1, needed));
    // An insert that fails midway keeps its first blocks, and the retry writes the rest and deduplicates those.
    const writer = whole[0] ?? (written >= needed ? completed : undefined);
    const overfull = attempts.filter(hasMoreRowsThanOffsets);
    const unexplained = overfull.find((attempt) => !this.#viewMadeMore(attempt));
    if (unexplained) {
      const why = "One insert wrote more rows than its token names offsets, so some records have several.";
      return this.inconclusive(unexplained, "left-out", why);
    }
    if (writer) {
      const repeat = attempts.find((attempt) => attempt.deduplicatedRows > 0);
      return {
        says: "written",
        reason: writer.missedQuorum
          ? "no-quorum"
          : writer.ending !== "finished"
            ? "late-commit"
            : repeat
              ? "deduplicated"
              : "written",
        times: Math.max(1, whole.length),
        attempt: writer.ending !== "finished" ? writer : (repeat ?? null),
        everyRecord: Math.max(writer.partRows, whole[0] ? 0 : written) >= (expected?.most ?? needed),
        ...(overfull.length > 0 && { fansOut: true }),
        strayRows: whole.length > 0 ? written - sumOf(whole, (attempt) => attempt.partRows) : 0,
      };
    }
    const fullest = attempts.reduce((best, attempt) => (attempt.partRows >= best.partRows ? attempt : best));
    if (written === 0 && attempts.some((attempt) => attempt.deduplicatedRows > 0)) {
      const why = "The batch was deduplicated against an earlier insert that is not in the logs.";
      return this.inconclusive(last, "old-token", why);
    }
    const acknowledged = attempts.findLast((attempt) => attempt.ending !== "failed");
    return this.#fellShort(written > 0 ? fullest : (acknowledged ?? last), expected?.least ?? null);
  }

  inconclusive(attempt: Attempt, reason: IfMissing, why: string): Extract<BatchOutcome, { says: "unwritten" }> {
    const remedy = attempt.async
      ? (attempt.untraced?.remedy ??
        "Look for the query id in system.asynchronous_insert_log, or insert with `async_insert=0`.")
      : "Look the batch up by its query id in system.query_log and system.part_log.";
    const coverageGap: CoverageGap = {
      kind: attempt.async ? "async" : "inconclusive",
      reason: why,
      remedy,
      evidence: this.facts.ledger.evidence,
    };
    return { says: "unwritten", attempt, reason, coverageGap };
  }

  /** Whether a view read no more than the batch, and wrote the further rows. */
  #viewMadeMore(attempt: Attempt): boolean {
    const runs = this.#viewRuns.get(attempt.queryId) ?? [];
    return runs.length > 0 && runs.every(({ readRows }) => readRows <= sizeOf(attempt));
  }

  #fellShort(attempt: Attempt, needed: number | null): BatchOutcome {
    const table = valueOf(this.facts.table);
    const views = this.#viewRuns.get(attempt.queryId) ?? [];
    const thrown = views.find((run) => run.error !== null);
    const lacking = (reason: IfMissing, cause: Attempt = attempt): BatchOutcome => {
      if (attempt.partRows === 0) return { says: "unwritten", attempt: cause, reason, coverageGap: null };
      if (needed !== null) return { says: "short", attempt: cause, reason, missing: needed - attempt.partRows };
      return this.inconclusive(
        attempt,
        "absent",
        "The batch wrote fewer rows than it spans, and part of it could not be read from Kafka.",
      );
    };

    if (attempt.ending === "failed") {
      // With no row reported there is nothing that part_log could have missed.
      const certain = attempt.reportedRows === 0 || attempt.partRows > 0 || partLogCovers(this.facts, attempt);
      return certain
        ? lacking("insert-failed")
        : this.inconclusive(attempt, "insert-failed", "The insert failed midway, before the start of system.part_log.");
    }
    if (attempt.flushFailed) return lacking("flush-failed");
    if (attempt.ending === "open") {
      return this.inconclusive(attempt, "absent", "The insert has started and has no end in the logs.");
    }
    if (thrown) return lacking("view-failed", { ...attempt, error: `${thrown.view}: ${thrown.error ?? ""}` });
    if (needed !== null && sumOf(views, (run) => run.readRows) >= Math.max(1, needed)) {
      return { says: "thinned", by: "view", attempt };
    }
    if (table?.distributed && valueOf(this.facts.queuedFiles) !== 0) {
      return this.facts.queuedFiles.ok
        ? { says: "queued", attempt }
        : this.inconclusive(
            attempt,
            "maybe-by-design",
            `The rows may be queued for a shard. ${this.facts.queuedFiles.reason}`,
          );
    }
    if (table?.fedByView && !this.facts.viewRuns.ok) {
      return this.inconclusive(
        attempt,
        "maybe-by-design",
        `A view may have left rows out. ${this.facts.viewRuns.reason}`,
      );
    }
    const allArrived = needed !== null && attempt.reportedRows >= needed && views.length === 0;
    if (table?.collapses && allArrived && attempt.partRows > 0) {
      return { says: "thinned", by: "engine", attempt };
    }
    if (attempt.allowsBadRows && (attempt.partRows > 0 || attempt.reportedRows === 0)) return lacking("rows-skipped");
    // Only where ClickHouse stored all that it was sent is the consumer known to have sent too little.
    if (attempt.reportedRows <= attempt.partRows) return lacking("left-out");
    const reason = attempt.partRows > 0 && !table?.distributed ? "left-out" : "no-part";
    return this.inconclusive(
      attempt,
      reason,
      "The insert finished, but system.part_log does not have all of its rows.",
    );
  }
}
