import { showing } from "@/lib/masking/cells";
import type { LogName } from "@/lib/model/connections";
import type { NodeLogs, PartArrivals, UnloggedParts } from "@/lib/model/facts/ledger";
import type { TableName } from "@/lib/model/facts/table";
import { greatest, groupBy } from "@/lib/model/grouping";
import { mapObserved, type Observed } from "@/lib/model/observed";
import { readPartsNotArchived } from "./archive-holes";
import { withLogs, type Logs } from "./logs";
import { NODE_NAME, utc, type Row, type Session } from "./session";
import { instant, sql, type Sql } from "./sql";
import { loggedIn, loggedSince, partsOf, SYSTEM_LOGS, TOKEN, type Period } from "./system-logs";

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

/** An archive's rows are not told apart by node, so its span stands for every node. Its parts show one that it lacks. */
const ARCHIVED = "(archive)";

function spansQuery(logs: Logs): Sql {
  const span = sql`${utc(sql`min(event_time_microseconds)`)} AS oldest, ${utc(sql`max(event_time_microseconds)`)} AS newest`;
  const ofCopies = (log: Sql): Sql => sql`
    SELECT ${NODE_NAME} AS node, toString(_table) AS log,
      ${span}
    FROM ${log} GROUP BY _table`;
  const spanOf = (log: LogName): Sql => {
    if (!logs.gathered) return ofCopies(SYSTEM_LOGS[log].copies);
    return logs.fromEach(log, (table, isArchive) =>
      isArchive
        ? sql`SELECT ${ARCHIVED} AS node, ${SYSTEM_LOGS[log].name} AS log, ${span} FROM ${table} HAVING count() > 0`
        : ofCopies(table),
    );
  };
  const each = sql`
    ${spanOf("query")}
    UNION ALL
    ${spanOf("part")}`;
  return sql`
    SELECT node, log, oldest, newest
    FROM ${logs.across(each)}
    ORDER BY node, log`;
}

export function readLogSpans(session: Session, nodes: string[]): Promise<Observed<NodeLogs[]>> {
  return withLogs(session, ["query", "part"], (logs) =>
    session.select({ title: "Log coverage", sql: spansQuery(logs), live: true, cells: showing("node") }, (rows) => {
      const byNode = groupBy(rows, (row) => row.text("node"));
      return nodes.map((node) => {
        const copies = (log: string, holders = [node, ARCHIVED]): Row[] =>
          holders.flatMap((holder) => byNode.get(holder) ?? []).filter((row) => row.text("log").startsWith(log));
        // Another node's rows in the archive say nothing of how far this one has flushed.
        const own = copies("query_log", [node]);
        return {
          node,
          queryLogSinceMs: unbrokenSince(copies("query_log")),
          queryLogUntilMs: greatest((own.length > 0 ? own : copies("query_log")).map((row) => row.ms("newest"))),
          partLogSinceMs: unbrokenSince(copies("part_log")),
          ...(logs.gathered && {
            archive: { query: logs.nameOf("query"), part: logs.nameOf("part"), remedy: logs.remedy },
          }),
        };
      });
    }),
  );
}

/** A part that no logged insert with a token explains means a hole in query_log, or another writer. */
export function readArrivals(session: Session, storage: TableName, period: Period): Promise<Observed<PartArrivals[]>> {
  return withLogs(session, ["query", "part"], (logs) => {
    const hasToken = sql`
      ${loggedSince(period.sinceMs - LONGEST_INSERT_MS)}
      AND query_kind = 'Insert' AND match(${TOKEN}, '-[0-9]+-[0-9]+-[0-9]+$')`;
    const arrived = sql`
      ${loggedIn(period)}
      AND event_type = 'NewPart' AND error = 0 AND rows > 0 AND ${partsOf(storage)}`;
    const each = sql`
      SELECT partition_id, rows, event_time_microseconds AS written,
        query_id NOT IN (
          SELECT query_id FROM ${logs.rows("query", hasToken)}
        ) AS unexplained
      FROM ${logs.rows("part", arrived)}`;
    const query = sql`
      SELECT partition_id, count() AS parts, sum(rows) AS total_rows, ${utc(sql`max(written)`)} AS last_part,
        countIf(unexplained) AS unexplained_parts, ${utc(sql`maxIfOrNull(written, unexplained)`)} AS last_unexplained
      FROM ${logs.across(each)}
      GROUP BY partition_id ORDER BY partition_id`;
    return session.select({ title: "Parts written", sql: query }, (rows) =>
      rows.map((row) => ({
        partitionId: row.text("partition_id"),
        rows: row.number("total_rows"),
        lastMs: row.ms("last_part"),
        lastUnexplainedMs: row.maybeMs("last_unexplained"),
      })),
    );
  });
}

export function readUnloggedParts(
  session: Session,
  storage: TableName,
  period: Period,
): Promise<Observed<UnloggedParts>> {
  return withLogs(session, ["part"], async (logs) => {
    if (!logs.gathered) return readPartsNotLogged(session, storage, period);
    const parts = await readPartsNotArchived(session, logs, storage, period);
    return mapObserved(parts, ({ lastMs, mayAwaitFlush }) => ({ lastMs, mayAwaitFlush }));
  });
}

/**
 * A server that is killed keeps its parts and loses the log rows that it had not flushed. Such a part is still in
 * system.parts, or a later merge names it. One that is newer than the log's last row may only be waiting for a flush.
 */
function readPartsNotLogged(session: Session, storage: TableName, period: Period): Promise<Observed<UnloggedParts>> {
  const partLog = SYSTEM_LOGS.part.copies;
  const each = sql`
    SELECT ${NODE_NAME} AS node, part, seen,
      seen >= now() - uptime()
        AND seen >= (SELECT max(event_time) FROM ${partLog} WHERE ${loggedSince(period.sinceMs)}) AS recent
    FROM (
      SELECT name AS part, modification_time AS seen FROM system.parts
      WHERE ${partsOf(storage)} AND rows > 0
        AND modification_time BETWEEN ${instant(period.sinceMs)} AND ${instant(period.untilMs)}
      UNION ALL
      SELECT arrayJoin(merged_from) AS part, event_time AS seen FROM ${partLog}
      WHERE ${loggedIn(period)}
        AND ${partsOf(storage)} AND match(part, '^[^_]+_[0-9]+_[0-9]+_0$')
    )
    WHERE part NOT IN (
      SELECT part_name FROM ${partLog}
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
