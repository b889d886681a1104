import type { NodeLogs, PartArrivals, UnloggedParts } from "@/lib/model/facts/ledger";
import type { TableName } from "@/lib/model/facts/table";
import { greatest, groupBy } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import { NODE_NAME, utc, type Row, type Session } from "./session";
import { instant, sql, type Sql } from "./sql";
import { loggedIn, loggedSince, PART_LOG, partsOf, QUERY_LOG, TOKEN, type Period } from "./system-logs";

// An upgrade is a restart, so a renamed log ends a little before its successor begins.
const LONGEST_HANDOVER_MS = 10 * 60_000;
const LONGEST_INSERT_MS = 10 * 60_000;

/** A renamed log counts only while it joins up with the next: one from last year says nothing of last week. */
function unbrokenSince(copies: Row[]): number | null {
  const newestFirst = copies.toSorted((a, b) => b.ms("newest") - a.ms("newest"));
  return newestFirst.reduce<number | null>((since, copy) => {
    const joins = since === null || copy.ms("newest") >= since - LONGEST_HANDOVER_MS;
    return joins ? Math.min(since ?? Infinity, copy.ms("oldest")) : since;
  }, null);
}

export function readLogSpans(session: Session, nodes: string[]): Promise<Observed<NodeLogs[]>> {
  const spanOf = (log: Sql): Sql => sql`
    SELECT ${NODE_NAME} AS node, toString(_table) AS log,
      ${utc(sql`min(event_time_microseconds)`)} AS oldest, ${utc(sql`max(event_time_microseconds)`)} AS newest
    FROM ${log} GROUP BY _table`;
  const each = sql`
    ${spanOf(QUERY_LOG)}
    UNION ALL
    ${spanOf(PART_LOG)}`;
  const query = sql`
    SELECT node, log, oldest, newest
    FROM ${session.onEveryNode(each)}
    ORDER BY node, log`;
  return session.select({ title: "Log coverage", sql: query, live: true }, (rows) => {
    const byNode = groupBy(rows, (row) => row.text("node"));
    return nodes.map((node) => {
      const copies = (log: string): Row[] => (byNode.get(node) ?? []).filter((row) => row.text("log").startsWith(log));
      return {
        node,
        queryLogSinceMs: unbrokenSince(copies("query_log")),
        queryLogUntilMs: greatest(copies("query_log").map((row) => row.ms("newest"))),
        partLogSinceMs: unbrokenSince(copies("part_log")),
      };
    });
  });
}

/** A part that no logged insert with a token explains means a hole in query_log, or another writer. */
export function readArrivals(session: Session, storage: TableName, period: Period): Promise<Observed<PartArrivals[]>> {
  const each = sql`
    SELECT partition_id, rows, event_time_microseconds AS written,
      query_id NOT IN (
        SELECT query_id FROM ${QUERY_LOG}
        WHERE ${loggedSince(period.sinceMs - LONGEST_INSERT_MS)}
          AND query_kind = 'Insert' AND match(${TOKEN}, '-[0-9]+-[0-9]+-[0-9]+$')
      ) AS unexplained
    FROM ${PART_LOG}
    WHERE ${loggedIn(period)}
      AND event_type = 'NewPart' AND error = 0 AND rows > 0 AND ${partsOf(storage)}`;
  const query = sql`
    SELECT partition_id, count() AS parts, sum(rows) AS total_rows, ${utc(sql`max(written)`)} AS last_part,
      countIf(unexplained) AS unexplained_parts, ${utc(sql`maxIfOrNull(written, unexplained)`)} AS last_unexplained
    FROM ${session.onEveryNode(each)}
    GROUP BY partition_id ORDER BY partition_id`;
  return session.select({ title: "Parts written", sql: query }, (rows) =>
    rows.map((row) => ({
      partitionId: row.text("partition_id"),
      rows: row.number("total_rows"),
      lastMs: row.ms("last_part"),
      lastUnexplainedMs: row.maybeMs("last_unexplained"),
    })),
  );
}

/**
 * A server that is killed keeps its parts and loses the log rows that it had not flushed. Such a part is still in
 * system.parts, or a later merge names it. One that is newer than the log's last row may only be waiting for a flush.
 */
export function readUnloggedParts(
  session: Session,
  storage: TableName,
  period: Period,
): Promise<Observed<UnloggedParts>> {
  const each = sql`
    SELECT ${NODE_NAME} AS node, part, seen,
      seen >= now() - uptime()
        AND seen >= (SELECT max(event_time) FROM ${PART_LOG} WHERE ${loggedSince(period.sinceMs)}) AS recent
    FROM (
      SELECT name AS part, modification_time AS seen FROM system.parts
      WHERE ${partsOf(storage)} AND rows > 0
        AND modification_time BETWEEN ${instant(period.sinceMs)} AND ${instant(period.untilMs)}
      UNION ALL
      SELECT arrayJoin(merged_from) AS part, event_time AS seen FROM ${PART_LOG}
      WHERE ${loggedIn(period)}
        AND ${partsOf(storage)} AND match(part, '^[^_]+_[0-9]+_[0-9]+_0$')
    )
    WHERE part NOT IN (
      SELECT part_name FROM ${PART_LOG}
      WHERE ${partsOf(storage)} AND error = 0 AND event_type IN ('NewPart', 'DownloadPart', 'MergeParts', 'MutatePart')
    )`;
  const query = sql`
    SELECT node, part, ${utc(sql`min(seen)`)} AS seen_utc, min(recent) AS may_await_flush
    FROM ${session.onEveryNode(each)}
    GROUP BY node, part ORDER BY seen_utc DESC, node, part
    LIMIT 100`;
  return session.select({ title: "Unlogged parts", sql: query, live: true }, (rows) => ({
    // The times are in whole seconds.
    lastMs: rows[0] ? rows[0].ms("seen_utc") + 999 : null,
    mayAwaitFlush: rows.some((row) => row.text("may_await_flush") === "1"),
  }));
}
