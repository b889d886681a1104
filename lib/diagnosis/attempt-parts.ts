import type { AsyncInsert, Attempt } from "@/lib/model/facts/ledger";
import type { TableShape } from "@/lib/model/facts/table";
import { groupBy } from "@/lib/model/grouping";

// Two kinds of insert store rows that part_log does not show as written under their own query id.

type Table = Pick<TableShape, "collapses" | "distributed" | "deduplicationWindow">;

/**
 * An insert that waits in vain for its quorum has stored its part, and logs it with error 319. So does a retry that was
 * deduplicated and waited too, so only rows beyond those of the token's earlier attempts are new. `attempts` are in the
 * order in which they started.
 */
export function withUnconfirmedParts(attempts: Attempt[], table: Table): Attempt[] {
  const settled = new Map<Attempt, Attempt>();
  for (const same of groupBy(attempts, ({ token }) => token).values()) {
    const lastDeduplicated = same.findLastIndex(({ deduplicatedRows }) => deduplicatedRows > 0);
    let stored = 0;
    for (const [index, attempt] of same.entries()) {
      const { partRows, deduplicatedRows, unconfirmedRows = 0, missedQuorum } = attempt;
      // Where it was Keeper that did not answer, only a retry shows that the part was committed.
      const isKept = unconfirmedRows > 0 && (missedQuorum === true || index < lastDeduplicated);
      const beyond = table.deduplicationWindow === 0 ? Infinity : deduplicatedRows + unconfirmedRows - stored;
      const added = isKept ? Math.max(0, Math.min(unconfirmedRows, beyond)) : 0;
      stored += partRows + added;
      if (!isKept) continue;
      const counts = { partRows: partRows + added, deduplicatedRows: deduplicatedRows + unconfirmedRows - added };
      settled.set(attempt, { ...attempt, ...counts, unconfirmedRows: 0 });
    }
  }
  return attempts.map((attempt) => settled.get(attempt) ?? attempt);
}

/** What became of one insert's rows in a flush, or null where the flush's parts do not say. */
function shareOf({ status, repeatsToken, flush }: AsyncInsert, table: Table): "written" | "repeat" | "failed" | null {
  if (status === "ParsingError") return "failed";
  if (flush.unsureRows > 0) return null;
  if (flush.partRows === flush.rows) return "written";
  // Another shard's parts are under another query id, and those of a late flush may not be logged yet.
  if (table.distributed) return null;
  if (status !== "Ok") return flush.partRows + flush.deduplicatedRows === 0 && !flush.late ? "failed" : null;
  if (flush.partRows === flush.rows - flush.repeatedRows) return repeatsToken ? "repeat" : "written";
  if (flush.partRows === 0) return flush.deduplicatedRows > 0 ? "repeat" : null;
  return table.collapses && flush.deduplicatedRows === 0 && !repeatsToken ? "written" : null;
}

/** The attempt as if it had written its own parts. It stays `async` where they cannot be told from the others'. */
export function withFlush(attempt: Attempt, insert: AsyncInsert, table: Table): Attempt {
  const traced = { ...attempt, async: false, reportedRows: insert.rows };
  switch (shareOf(insert, table)) {
    case "written":
      return { ...traced, partRows: insert.rows };
    case "repeat":
      return { ...traced, deduplicatedRows: insert.rows };
    case "failed":
      // A client that waited has been told, and its own insert is logged as failed.
      return {
        ...traced,
        reportedRows: 0,
        ...(attempt.ending === "finished" && { flushFailed: true, error: insert.error }),
      };
    case null:
      return { ...attempt, async: true, ...(!insert.flush.late && { queuedUntilMs: attempt.startedMs }) };
  }
}
