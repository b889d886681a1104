import type { Attempt } from "@/lib/model/facts/ledger";
import type { TableShape } from "@/lib/model/facts/table";
import { greatest, least } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { hasAsyncLog, readAsyncInserts } from "../client/async-inserts";
import { fewSpans, type LedgerSubject } from "../client/ledger";
import type { TableCollection } from "../collection";
import { withFlush } from "./flush-share";

// The inserts of one flush arrive within its busy timeout, which is seconds.
const LONGEST_FLUSH_MS = 10 * 60_000;

const madeNoPart = ({ partRows, deduplicatedRows, unconfirmedRows = 0 }: Attempt): boolean =>
  partRows + deduplicatedRows + unconfirmedRows === 0;

/** Follows each asynchronous insert to its flush. One with parts of its own was run at once, whatever it asked for. */
export async function traceAsyncInserts(
  { facts, clickhouse }: TableCollection,
  table: TableShape,
  subject: LedgerSubject,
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
