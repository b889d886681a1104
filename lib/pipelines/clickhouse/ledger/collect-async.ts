import type { AsyncInsert, Attempt } from "@/lib/model/facts/ledger";
import type { TableShape } from "@/lib/model/facts/table";
import { greatest, least } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { hasAsyncLog, readAsyncInserts } from "../client/async-inserts";
import type { LedgerCollection } from "../client/insert-rows";
import { fewSpans } from "../partition-spans";

type Table = Pick<TableShape, "collapses" | "distributed">;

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

// The inserts of one flush arrive within its busy timeout, which is seconds.
const LONGEST_FLUSH_MS = 10 * 60_000;

const madeNoPart = ({ partRows, deduplicatedRows, unconfirmedRows = 0 }: Attempt): boolean =>
  partRows + deduplicatedRows + unconfirmedRows === 0;

/** Follows each asynchronous insert to its flush. One with parts of its own was run at once, whatever it asked for. */
export async function traceAsyncInserts(
  { facts, clickhouse, table, subject }: LedgerCollection,
  listed: Attempt[],
): Promise<{ attempts: Attempt[]; evidence: string[] }> {
  // query_log leaves out a setting that is at its default, and newer servers default to asynchronous inserts.
  const allAsync = valueOf(facts.connectorSettings)?.insertsAsync ?? false;
  const attempts = listed.map((attempt) => ({ ...attempt, async: (allAsync || attempt.async) && madeNoPart(attempt) }));
  const mayBeAsync = (attempt: Attempt): boolean =>
    attempt.async || (attempt.ending === "finished" && madeNoPart(attempt));
  const wanted = attempts.filter(mayBeAsync);
  if (wanted.length === 0 || (!wanted.some(({ async }) => async) && !(await hasAsyncLog(clickhouse)))) {
    return { attempts, evidence: [] };
  }

  const starts = wanted.map(({ startedMs }) => startedMs);
  const times = { fromMs: (least(starts) ?? 0) - LONGEST_FLUSH_MS, toMs: (greatest(starts) ?? 0) + LONGEST_FLUSH_MS };
  const inserts = await readAsyncInserts(clickhouse, subject, fewSpans(wanted), times);
  const trace = (attempt: Attempt): Attempt => {
    if (!mayBeAsync(attempt)) return attempt;
    if (!inserts.ok) return { ...attempt, async: true, untraced: { reason: inserts.reason, remedy: inserts.remedy } };
    const insert = inserts.value.get(attempt.queryId);
    return insert ? withFlush(attempt, insert, table) : attempt;
  };
  return { attempts: attempts.map(trace), evidence: inserts.evidence };
}
