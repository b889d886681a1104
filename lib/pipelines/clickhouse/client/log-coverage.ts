import { showing } from "@/lib/core/masking/cells";
import type { LogName } from "@/lib/model/connections";
import type { NodeLogs, UnloggedParts } from "@/lib/model/facts/ledger";
import type { ServerNode, ServerNodes, TableName } from "@/lib/model/facts/table";
import { greatest, groupBy } from "@/lib/model/grouping";
import { evidenceOf, observed, valueOf, type Observed } from "@/lib/model/observed";
import { AskedTables, ofTable, type TableQuery } from "./asked-tables";
import { withLogs, type Logs, type PartSearch } from "./logs";
import { wroteRows } from "./lost-parts";
import { readDownloadsOfUnknownOrigin, type ReplicaPaths } from "./replicas";
import { NODE_NAME, utc, type Row, type Session } from "./session";
import { instant, NOTHING, sql, unionOf, type Sql } from "./sql";
import { loggedSince, MADE_A_PART, partsOf, SYSTEM_LOGS, type Period } from "./system-logs";

// An upgrade is a restart, so a renamed log ends a little before its successor begins.
const LONGEST_HANDOVER_MS = 10 * 60_000;

interface Copy {
  log: string;
  oldestMs: number;
  newestMs: number;
}

/** A renamed log counts only while it joins up with the next: one from last year says nothing of last week. */
function unbrokenSince(copies: Copy[]): number | null {
  const newestFirst = copies.toSorted((a, b) => b.newestMs - a.newestMs);
  return newestFirst.reduce<number | null>((since, { oldestMs, newestMs }) => {
    const joins = since === null || newestMs >= since - LONGEST_HANDOVER_MS;
    return joins ? Math.min(since ?? Infinity, oldestMs) : since;
  }, null);
}

/** A TTL deletes at merges and in no order, so a row that has outlived it says nothing of the rows after it. */
function copyIn(logs: Logs, row: Row): Copy {
  const [node, log] = [row.text("node"), row.text("log")];
  const { tables } = logs.system(log.startsWith(SYSTEM_LOGS.query) ? "query" : "part");
  const keptSinceMs = tables.find((table) => table.node === node && table.name === log)?.keptSinceMs ?? 0;
  return { log, oldestMs: Math.max(row.ms("oldest"), keptSinceMs), newestMs: row.ms("newest") };
}

/** An archive's rows are not told apart by node, so its span stands for every node. Its parts show one that it lacks. */
const ARCHIVED = "(archive)";

function spansQuery(logs: Logs, sinceMs: number | null): Sql {
  const recent = sinceMs === null ? NOTHING : sql`WHERE ${loggedSince(sinceMs)}`;
  const span = sql`${utc(sql`min(event_time_microseconds)`)} AS oldest, ${utc(sql`max(event_time_microseconds)`)} AS newest`;
  const spanOf = (log: LogName): Sql => {
    const ofCopies = sql`
      SELECT ${NODE_NAME} AS node, materialize(${logs.system(log).copy}) AS log,
        ${span}
      FROM ${logs.system(log).from} ${recent} GROUP BY log`;
    if (!logs.gathered) return ofCopies;
    return logs.fromEach(log, (table, isArchive) =>
      isArchive
        ? sql`SELECT ${ARCHIVED} AS node, ${SYSTEM_LOGS[log]} AS log, ${span} FROM ${table} ${recent} HAVING count() > 0`
        : ofCopies,
    );
  };
  const each = unionOf([spanOf("query"), spanOf("part")]);
  return sql`
    SELECT node, log, oldest, newest
    FROM ${logs.across(each)}
    ORDER BY node, log`;
}

/** With `sinceMs`, older rows are not read. That is enough to see how far the logs have been flushed. */
export function readLogSpans(
  session: Session,
  nodes: Observed<ServerNodes>,
  sinceMs: number | null = null,
): Promise<Observed<NodeLogs[]>> {
  return withLogs(session, ["query", "part"], (logs) =>
    session.select(
      { title: "Log coverage", sql: spansQuery(logs, sinceMs), live: true, cells: showing("node") },
      (rows) => {
        const byNode = groupBy(rows, (row) => row.text("node"));
        return (valueOf(nodes)?.answered ?? []).map(({ name: node }) => {
          const copies = (log: string, holders = [node, ARCHIVED]): Copy[] =>
            holders
              .flatMap((holder) => byNode.get(holder) ?? [])
              .map((row) => copyIn(logs, row))
              .filter((copy) => copy.log.startsWith(log));
          // Another node's rows in the archive say nothing of how far this one has flushed.
          const own = copies("query_log", [node]);
          return {
            node,
            queryLogSinceMs: unbrokenSince(copies("query_log")),
            queryLogUntilMs: greatest((own.length > 0 ? own : copies("query_log")).map(({ newestMs }) => newestMs)),
            partLogSinceMs: unbrokenSince(copies("part_log")),
            ...(logs.gathered && {
              archive: { query: logs.nameOf("query"), part: logs.nameOf("part"), remedy: logs.remedy },
            }),
          };
        });
      },
    ),
  );
}

// A log can lag, skip a period, a node or a user, and shows none of it. The table's own parts do.

// A part is made before it is logged, and each node flushes on its own.
const LONGEST_WAY_TO_LOG_S = 60;
// A node's own log that has later rows has this one too, a flush later.
const LONGEST_FLUSH_S = 9;
const MOST_LISTED = 100;

interface MissingParts extends UnloggedParts {
  /** Whether a merge is among what is missing. */
  merges: boolean;
  /** Those that no flush will bring. */
  parts: { name: string; node: string; seenMs: number; isHeld: boolean }[];
}

function selectUnlogged(session: Session, query: TableQuery, recentColumn: string): Promise<Observed<MissingParts>> {
  return session.select({ title: "Unlogged parts", ...query, live: true }, (rows) => ({
    // The times are in whole seconds.
    lastMs: rows[0] ? rows[0].ms("seen_utc") + 999 : null,
    mayAwaitFlush: rows.some((row) => row.flag(recentColumn)),
    parts: rows
      .filter((row) => row.flag("overdue"))
      .map((row) => ({
        name: row.text("part"),
        node: row.text("node"),
        seenMs: row.ms("seen_utc") + 999,
        isHeld: row.flag("is_held"),
      })),
    merges: rows.length === MOST_LISTED || rows.some((row) => !/^[^_]+_\d+_\d+_0$/.test(row.text("part"))),
  }));
}

export function readUnloggedParts(
  session: Session,
  storage: TableName,
  period: Period,
  paths: ReplicaPaths = null,
  histories: NodeHistory[] = [],
): Promise<Observed<UnloggedParts>> {
  return withLogs(session, ["part"], async (logs) => {
    const search = { session, logs, storage, period };
    const [held, fetched] = await Promise.all([
      logs.gathered ? readPartsNotArchived(search) : readPartsNotLogged(search),
      paths && readDownloadsOfUnknownOrigin(search, paths),
    ]);
    if (!held.ok) return held;
    const { lastMs, mayAwaitFlush } = held.value;
    const newer = await lastNewPart(search, held.value, histories);
    if (!newer.ok) return newer;
    if (!fetched) return observed({ lastMs, mayAwaitFlush, ...newer.value }, evidenceOf(held, newer));
    if (!fetched.ok) return fetched;
    const downloaded = (fetched.value.lastMs ?? 0) > (lastMs ?? 0);
    const parts: UnloggedParts = {
      lastMs: greatest([lastMs, fetched.value.lastMs]),
      mayAwaitFlush: mayAwaitFlush || fetched.value.mayAwaitFlush,
      ...(downloaded && { downloaded }),
      ...newer.value,
    };
    return observed(parts, downloaded ? evidenceOf(fetched, held, newer) : evidenceOf(held, fetched, newer));
  });
}

type NodeHistory = Pick<NodeLogs, "node" | "partLogSinceMs"> & Pick<ServerNode, "startedMs">;

/**
 * A merge also uses up parts that are only older than the logs. Their blocks come before the first that their node logged.
 * So may that of a part whose log row went with a crash, or with a hole in an archive.
 */
function lastNewPart(
  { session, logs, storage, period }: PartSearch,
  { parts }: MissingParts,
  histories: NodeHistory[],
): Promise<Observed<Pick<UnloggedParts, "newMs">>> {
  if (parts.length === 0) return Promise.resolve(observed({}, []));
  const isFromLoggedTime = ({ node, seenMs, isHeld }: MissingParts["parts"][number]): boolean =>
    histories.some(({ node: own, partLogSinceMs, startedMs = 0 }) => {
      const sinceMs = Math.max(partLogSinceMs ?? Infinity, period.sinceMs);
      return [own, ARCHIVED].includes(node) && sinceMs < (isHeld ? seenMs - 999 : Math.min(seenMs, startedMs));
    });
  const each = sql`
    SELECT ${logs.gathered ? ARCHIVED : NODE_NAME} AS node, partition_id,
      min(toInt64OrZero(splitByChar('_', part_name)[2])) AS first_block
    FROM ${logs.rowsWithRepeats("part", wroteRows(new AskedTables([{ storage, period }])))} GROUP BY partition_id`;
  const query = sql`SELECT * FROM ${logs.across(each)} ORDER BY node, partition_id`;
  return session.select({ title: "First logged blocks", sql: query }, (rows) => {
    const first = new Map(
      rows.map((row) => [`${row.text("node")} ${row.text("partition_id")}`, row.number("first_block")]),
    );
    const newMs = parts.find((part) => {
      const [partitionId = "", , lastBlock] = part.name.split("_");
      return Number(lastBlock) > (first.get(`${part.node} ${partitionId}`) ?? Infinity) || isFromLoggedTime(part);
    })?.seenMs;
    return newMs === undefined ? {} : { newMs };
  });
}

/**
 * A server that is killed keeps its parts and loses the log rows that it had not flushed. Such a part is still in
 * system.parts, or a later merge names it. One that is newer than the log's last row may only be waiting for a flush.
 */
function partsNotLogged({ session, logs }: PartSearch, tables: AskedTables): Sql {
  const { have, period, since, until } = tables;
  const [name, partName] = [tables.marked(sql`name`), tables.marked(sql`part_name`)];
  const sources = tables.markedEach(sql`merged_from`);
  const partLog = logs.system("part").from;
  const inPeriod = sql`event_time_microseconds BETWEEN ${tables.sinceSecond} AND ${until}`;
  const held = sql`
    FROM system.parts WHERE ${have} AND rows > 0
      AND modification_time BETWEEN ${since} AND ${until}`;
  // A set of the names of all parts would take memory for each. An insert's part is named by its block number, and a
  // bitmap holds millions of those.
  const mergedAndNeverMade = sql`
    SELECT concat(partition, '_', toString(block), '_', toString(block), '_0') FROM (
      WITH splitByChar('_', name) AS fields, toUInt64OrZero(fields[2]) AS number
      SELECT fields[1] AS partition,
        bitmapAndnot(groupBitmapStateIf(number, place > 1), groupBitmapStateIf(number, place = 1)) AS blocks
      FROM (
        SELECT arrayPushFront(if(${inPeriod}, ${sources}, []), if(${MADE_A_PART}, ${partName}, '')) AS names
        FROM ${partLog} WHERE ${have} AND (${MADE_A_PART} OR notEmpty(merged_from))
      ) ARRAY JOIN names AS name, arrayEnumerate(names) AS place
      WHERE length(fields) = 4 AND fields[4] = '0'
      GROUP BY partition
    ) ARRAY JOIN bitmapToArray(blocks) AS block`;
  const each = sql`
    SELECT ${NODE_NAME} AS node, part, seen, merged,
      (SELECT max(event_time) FROM ${partLog} WHERE ${loggedSince(period.sinceMs)}) - seen AS age,
      merged OR seen <= now() - uptime() OR age > 0 AND now() - seen > ${LONGEST_FLUSH_S} AS never_logged,
      seen >= now() - uptime() AND (age <= 0 OR NOT never_logged) AS recent
    FROM (
      SELECT ${name} AS part, modification_time AS seen, 0 AS merged ${held}
        AND part NOT IN (
          SELECT ${partName} FROM ${partLog}
          WHERE ${have} AND ${MADE_A_PART} AND part_name IN (SELECT name ${held})
        )
      UNION ALL
      SELECT arrayJoin(${sources}) AS part, event_time AS seen, 1 AS merged FROM ${partLog}
      WHERE ${tables.logged}
        AND part IN (
          ${mergedAndNeverMade}
        )
    )`;
  return sql`
    SELECT node, part, ${utc(sql`min(seen)`)} AS seen_utc, min(recent) AS may_await_flush,
      max(never_logged) AS overdue, NOT min(merged) AS is_held
    FROM ${session.onEveryNode(each)}
    GROUP BY node, part ORDER BY seen_utc DESC, node, part
    LIMIT ${MOST_LISTED}`;
}

function readPartsNotLogged(search: PartSearch): Promise<Observed<MissingParts>> {
  const query = ofTable(search, "part", (tables) => partsNotLogged(search, tables), MOST_LISTED - 1);
  return selectUnlogged(search.session, query, "may_await_flush");
}

/**
 * Each part that is in the table, or that a logged merge used up, must have been logged as made. So every row in the table
 * leads back to its insert, or a hole shows, even one that took in whole generations of merges. Names repeat between nodes
 * and an archive need not say whose a row is, so they are counted.
 */
export function readPartsNotArchived({ session, logs, storage, period }: PartSearch): Promise<Observed<MissingParts>> {
  const until = instant(period.untilMs);
  // The replicas of a Shared table list the same parts, which one of them made.
  const onNode = sql`
    SELECT name, modification_time, active, if(engine LIKE 'Shared%', '', ${NODE_NAME}) AS holder
    FROM system.parts WHERE ${partsOf(storage)} AND rows > 0`;
  const query = sql`
    SELECT ${ARCHIVED} AS node, part, ${utc(sql`max(seen)`)} AS seen_utc, sum(made) AS times_made, sum(used_up) = 0 AS is_held,
      greatest(sum(held), sum(in_use) + sum(used_up)) AS times_seen,
      (SELECT max(newest) FROM (
        ${logs.fromEach("part", (log) => sql`SELECT max(event_time) AS newest FROM ${log} WHERE ${loggedSince(period.sinceMs)}`)}
      )) - max(seen) AS age, age <= 0 AS after_newest_row, age > ${LONGEST_WAY_TO_LOG_S} OR NOT is_held AS overdue
    FROM (
      SELECT name AS part, toDateTime(max(modification_time), 'UTC') AS seen,
        uniqExact(holder) AS held, uniqExactIf(holder, active) AS in_use, 0 AS used_up, 0 AS made
      FROM ${session.onEveryNode(onNode)}
      WHERE modification_time <= ${until} GROUP BY name
      UNION ALL
      SELECT entry.1, toDateTime(if(entry.2, 0, toUInt32(event_time)), 'UTC'), 0, 0, 1 - entry.2, entry.2
      FROM ${logs.rows("part", sql`${partsOf(storage)} AND ${MADE_A_PART}`)}
      ARRAY JOIN arrayPushBack(arrayMap(name -> (name, 0), if(event_time_microseconds <= ${until}, merged_from, [])), (part_name, 1)) AS entry
    )
    GROUP BY part HAVING times_made < times_seen AND max(seen) >= ${instant(period.sinceMs)}
    ORDER BY seen_utc DESC, part
    LIMIT ${MOST_LISTED}`;
  return selectUnlogged(session, { sql: query }, "after_newest_row");
}
