import type { AsyncInsert } from "@/lib/model/facts/ledger";
import type { PartitionSpan } from "@/lib/model/facts/memory";
import type { Observed } from "@/lib/model/observed";
import { errorIn, MOST_ATTEMPTS } from "./attempts";
import {
  insertsSince,
  newParts,
  onRoute,
  startedInPeriod,
  startsWithTopic,
  tokenFields,
  touches,
  type LedgerSubject,
} from "./insert-rows";
import { openSystemLog } from "./log-tables";
import { withLogs } from "./logs";
import type { Session } from "./session";
import { instant, sql, type Sql } from "./sql";
import { DEDUPLICATED, loggedSince, TOKEN } from "./system-logs";
import { loggedWithin, type Times } from "./time-slices";

// An asynchronous insert writes no part. A flush writes its rows with others', under a query id of its own, and
// asynchronous_insert_log says which flush that was.

const RECENT_MS = 60_000;

/** False where the log is denied, is off, or has had no row yet on some node. */
export async function hasAsyncLog(session: Session): Promise<boolean> {
  if (session.connection.logs?.async) return true;
  const log = await openSystemLog(session, "async");
  return log.ok && log.value.isEverywhere;
}

function entriesSince({ route, sinceMs }: LedgerSubject): Sql {
  const tables = route.map(({ database, table }) => sql`(${database}, ${table})`);
  return sql`${loggedSince(sinceMs)} AND (database, table) IN (${tables})`;
}

/** How many of the inserts that were queued before the period's end are not yet logged with their flush and its parts. */
export function countUnflushed(session: Session, subject: LedgerSubject): Promise<Observed<number>> {
  const recent = { ...subject, sinceMs: subject.untilMs - RECENT_MS };
  return withLogs(session, ["query", "part", "async"], (logs) => {
    const queued = sql`
      ${insertsSince(recent)} AND ${startedInPeriod(recent)}
      AND ProfileEvents['AsyncInsertQuery'] > 0 AND ${onRoute(recent)}`;
    const each = sql`
      SELECT count() AS found FROM (
        SELECT query_id FROM ${logs.rows("query", queued)}
      ) WHERE query_id NOT IN (
        SELECT query_id FROM (
          SELECT query_id, flush_query_id, status = 'Ok' AND rows > 0 AND flush_time_microseconds > ${instant(subject.untilMs)} AS late
          FROM ${logs.rowsWithRepeats("async", entriesSince({ ...recent, sinceMs: recent.sinceMs - RECENT_MS }))}
        ) WHERE NOT late OR flush_query_id IN (
          SELECT query_id FROM ${logs.rowsWithRepeats("part", newParts(recent))}
        )
      )`;
    const query = sql`SELECT sum(found) AS not_logged_yet FROM ${logs.across(each)}`;
    const title = "Asynchronous inserts under way";
    return session.select({ title, sql: query, live: true }, ([row]) => row?.number("not_logged_yet") ?? 0);
  });
}

/** By query id, what became of the inserts that touch the spans. `times` must hold all others of the same flushes. */
export function readAsyncInserts(
  session: Session,
  subject: LedgerSubject,
  touching: PartitionSpan[],
  times: Times,
): Promise<Observed<Map<string, AsyncInsert>>> {
  return withLogs(session, ["query", "part", "async"], (logs) => {
    const entries = (log: Sql): Sql => sql`
      SELECT query_id, flush_query_id, toString(status) AS outcome, rows, substring(exception, 1, 500) AS error_text,
        toUnixTimestamp64Micro(event_time_microseconds) AS queued, flush_time_microseconds > ${instant(subject.untilMs)} AS late
      FROM ${log} WHERE ${entriesSince(subject)} ${loggedWithin(times)}`;
    const tokens = (log: Sql): Sql => sql`
      WITH ${tokenFields(subject, TOKEN)}
      SELECT query_id, ${TOKEN} AS token, ${startsWithTopic(subject, TOKEN)} AND of_topic AND ${touches(touching)} AS asked
      FROM ${log} WHERE ${insertsSince(subject)} ${loggedWithin(times)} AND ${onRoute(subject)}`;
    const parts = (log: Sql): Sql => sql`
      SELECT query_id, part_name, toUnixTimestamp64Micro(event_time_microseconds) AS written, rows, error
      FROM ${log} WHERE ${newParts(subject)} ${loggedWithin(times)}`;
    const query = sql`
      SELECT query_id, batch_token, outcome, rows, error_text, repeats_token, late, flush_query_id, flush_rows, flush_repeated_rows,
        flush_part_rows, flush_deduplicated_rows, flush_unsure_rows, same_id
      FROM (
        SELECT *, sum(rows) OVER flush AS flush_rows, sum(rows * repeats_token) OVER flush AS flush_repeated_rows,
          count() OVER (PARTITION BY query_id) AS same_id
        FROM (
          SELECT query_id, flush_query_id, outcome, rows, error_text, late, batch_token, wanted,
            batch_token != '' AND countIf(outcome = 'Ok') OVER (PARTITION BY batch_token ORDER BY queued ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) > 0 AS repeats_token
          FROM (
            SELECT DISTINCT * FROM (
              ${logs.fromEach("async", entries)}
            )
          ) AS entries LEFT JOIN (
            SELECT query_id, max(token) AS batch_token, max(asked) AS wanted FROM (
              ${logs.fromEach("query", tokens)}
            ) GROUP BY query_id
          ) AS tokens USING query_id
        )
        WINDOW flush AS (PARTITION BY flush_query_id)
      ) AS inserts LEFT JOIN (
        SELECT query_id AS flush_query_id, sumIf(rows, error = 0) AS flush_part_rows,
          sumIf(rows, error = ${DEDUPLICATED}) AS flush_deduplicated_rows, sumIf(rows, error NOT IN (0, ${DEDUPLICATED})) AS flush_unsure_rows
        FROM (
          SELECT DISTINCT * FROM (
            ${logs.fromEach("part", parts)}
          )
        ) GROUP BY flush_query_id
      ) AS flushes USING flush_query_id
      WHERE wanted ORDER BY outcome = 'Ok', batch_token, query_id
      LIMIT ${MOST_ATTEMPTS}`;
    return session.select({ title: "Asynchronous inserts", sql: query }, (rows) => {
      // Where two inserts had one id, neither entry is known to be the one that is asked for.
      const found = rows.flatMap((row): [string, AsyncInsert][] => {
        const insert: AsyncInsert = {
          status: row.text("outcome"),
          rows: row.number("rows"),
          error: errorIn(session, row),
          repeatsToken: row.flag("repeats_token"),
          flush: {
            late: row.flag("late"),
            rows: row.number("flush_rows"),
            repeatedRows: row.number("flush_repeated_rows"),
            partRows: row.number("flush_part_rows"),
            deduplicatedRows: row.number("flush_deduplicated_rows"),
            unsureRows: row.number("flush_unsure_rows"),
          },
        };
        return row.number("same_id") === 1 ? [[row.text("query_id"), insert]] : [];
      });
      return new Map(found);
    });
  });
}
