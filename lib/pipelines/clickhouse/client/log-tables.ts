import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import type { LogName } from "@/lib/model/connections";
import type { TableName } from "@/lib/model/facts/table";
import { distinct, groupBy } from "@/lib/model/grouping";
import { evidenceOf, gap, mapObserved, observed, type Observed } from "@/lib/model/observed";
import { deletingRules, keptSinceMs, lifetimeMs } from "@/lib/model/ttl";
import { listed } from "@/lib/wording/count";
import { grantLine, spelledTable } from "./grants";
import { isAtLeast } from "./requirements";
import { NODE_NAME, type Session } from "./session";
import { sql, tableIdentifier, unionOf, type Sql } from "./sql";
import { LOG_COLUMNS, logColumn, SYSTEM_LOGS } from "./system-logs";

// An upgrade renames a log to query_log_0 and starts a new one, so each log is read with its earlier copies.

/** Before it, `merge()` needs CREATE TEMPORARY TABLE and is refused under `readonly = 1`. */
const MERGE_ONLY_READS_SINCE = "25.6";

/** Read from the system logs, and not asked of an archive. */
const FURTHER_COLUMNS = ["query_start_time", "initial_query_start_time", "hostname", "path_on_disk"];

interface LogTable {
  node: string;
  version: string;
  name: string;
  /** Its TTL has let it delete any row before this, in whatever order. */
  keptSinceMs: number;
}

/** One system log with its copies. */
export interface SystemLog {
  /** What follows FROM, on each node. */
  from: Sql;
  /** The name of the copy that a row is of. */
  copy: Sql;
  /** Whether every node has the log, as far as this user may see. */
  isEverywhere: boolean;
  tables: LogTable[];
}

const withCopies = (...names: string[]): string => `^(${names.join("|")})(_[0-9]+)?$`;
const inSystem = (table: string): Sql => tableIdentifier({ database: "system", table });

/** system.tables shows a user the tables on which it has a grant. */
function readLogTables(session: Session): Promise<Observed<LogTable[]>> {
  const each = sql`
    SELECT ${NODE_NAME} AS node, version() AS version, name, extract(engine_full, ' TTL (.+?)(?: SETTINGS |$)') AS ttl,
      toUnixTimestamp(now()) AS now_unix, toUnixTimestamp(toStartOfDay(now())) AS today_unix
    FROM system.tables WHERE database = 'system' AND match(name, ${withCopies(...Object.values(SYSTEM_LOGS))})`;
  const query = sql`
    SELECT * FROM ${session.onEveryNode(each)}
    ORDER BY node, name`;
  return session.selectEach({ title: "System logs", sql: query, cells: HOLDS_NO_CONTENT, live: true }, (row) => ({
    node: row.text("node"),
    version: row.text("version"),
    name: row.text("name"),
    keptSinceMs: keptSinceMs(row.text("ttl"), row.number("now_unix") * 1000, row.number("today_unix") * 1000),
  }));
}

/**
 * One text goes to every node, so it can name only the copies that all of them have. Where that leaves out a node's
 * newest copy, its log is seen to go back no further than the upgrade.
 */
async function unionOfCopies(session: Session, log: LogName, nodes: number): Promise<Observed<Sql | null>> {
  const wanted = [...LOG_COLUMNS[log], ...FURTHER_COLUMNS];
  const each = sql`
    SELECT table, name FROM system.columns
    WHERE database = 'system' AND match(table, ${withCopies(SYSTEM_LOGS[log])}) AND name IN (${wanted})`;
  const query = sql`
    SELECT table, arrayStringConcat(arraySort(groupArray(name)), ' ') AS on_every_node FROM (
      SELECT table, name FROM ${session.onEveryNode(each)}
      GROUP BY table, name HAVING count() = ${nodes}
    ) GROUP BY table ORDER BY table`;
  const title = `Copies of ${SYSTEM_LOGS[log]}`;
  return session.select({ title, sql: query, cells: HOLDS_NO_CONTENT }, (rows) => {
    const copies = rows
      .map((row) => ({ table: row.text("table"), columns: row.text("on_every_node").split(" ") }))
      .filter(({ columns }) => LOG_COLUMNS[log].every((column) => columns.includes(column)));
    const shared = wanted.filter((column) => copies.every(({ columns }) => columns.includes(column))).map(logColumn);
    const selects = copies.map(({ table }) => sql`SELECT ${shared}, ${table} AS _table FROM ${inSystem(table)}`);
    return copies.length === 0 ? null : sql`(${unionOf(selects)})`;
  });
}

async function locate(session: Session, log: LogName, all: LogTable[]): Promise<Observed<SystemLog>> {
  const name = SYSTEM_LOGS[log];
  const tables = all.filter((table) => new RegExp(withCopies(name)).test(table.name));
  const nodes = distinct(all.map(({ node }) => node)).length;
  const isEverywhere = nodes > 0 && groupBy(tables, ({ node }) => node).size === nodes;
  // A log that is denied or off is named all the same, so that the server says which it is.
  const alone = { from: inSystem(name), copy: sql`${name}`, isEverywhere, tables };
  if (!isEverywhere || tables.every((table) => table.name === name)) return observed(alone, []);
  const from = tables.every(({ version }) => isAtLeast(version, MERGE_ONLY_READS_SINCE))
    ? observed(sql`merge('system', ${withCopies(name)})`, [])
    : await unionOfCopies(session, log, nodes);
  return mapObserved(from, (copies) => (copies ? { ...alone, from: copies, copy: sql`toString(_table)` } : alone));
}

/** Finds out how a system log can be read. Call it after the roll of the nodes. */
export function openSystemLog(session: Session, log: LogName): Promise<Observed<SystemLog>> {
  return session.once(`system.${log}`, async () => {
    const all = await session.once("system logs", () => readLogTables(session));
    return all.ok ? locate(session, log, all.value) : all;
  });
}

/** The shorter of the TTLs of query_log and part_log, or of their archives. Null where neither has one. */
export function readLogLifetime(session: Session): Promise<Observed<number | null>> {
  const tables = (["query", "part"] as const).map((log) => {
    const { database = "system", table = SYSTEM_LOGS[log] } = session.connection.logs?.[log] ?? {};
    return sql`(${database}, ${table})`;
  });
  const each = sql`
    SELECT name, extract(engine_full, ' TTL (.+?)(?: SETTINGS |$)') AS ttl
    FROM system.tables WHERE (database, name) IN (${tables})`;
  const query = sql`
    SELECT DISTINCT name, ttl FROM ${session.onEveryNode(each)}
    ORDER BY name, ttl`;
  return session.select({ title: "TTL of the logs", sql: query }, (rows) =>
    lifetimeMs(rows.flatMap((row) => deletingRules(row.text("ttl"))).join(", ")),
  );
}

// Such a table gives the same rows on whichever node it is read.
const SAME_EVERYWHERE = /^(Distributed$|Shared)/;

export interface Archive {
  table: TableName;
  /** False where it is read only on the node that answers the address. */
  onEveryNode: boolean;
  /** Whether the system log can be read as well. It has the rows that have not been copied yet. */
  withSystemLog: boolean;
}

/** Finds out once for a session how an archive can be read. Call it after the roll of the nodes. */
export function openArchive(session: Session, log: LogName, table: TableName): Promise<Observed<Archive>> {
  return session.once(`archive.${log}`, () => inspect(session, log, table));
}

async function inspect(session: Session, log: LogName, table: TableName): Promise<Observed<Archive>> {
  const engine = await readFitness(session, log, table);
  if (!engine.ok) return engine;
  const [spread, withSystemLog] = await Promise.all([
    session.cluster === null || SAME_EVERYWHERE.test(engine.value)
      ? observed(false, [])
      : isOnEveryNode(session, log, table),
    systemLogAnswers(session, log),
  ]);
  return spread.ok ? observed({ table, onEveryNode: spread.value, withSystemLog }, evidenceOf(engine, spread)) : spread;
}

/** The archive's engine, if it has all that is read from the log. */
async function readFitness(session: Session, log: LogName, name: TableName): Promise<Observed<string>> {
  const { database, table } = name;
  const query = sql`
    SELECT name, type, (SELECT any(engine) FROM system.tables WHERE database = ${database} AND name = ${table}) AS engine
    FROM system.columns WHERE database = ${database} AND table = ${table} AND name IN (${LOG_COLUMNS[log]})
    ORDER BY position`;
  const title = `Archive of ${SYSTEM_LOGS[log]}`;
  const columns = await session.select({ title, sql: query, cells: HOLDS_NO_CONTENT }, (rows) => ({
    engine: rows[0]?.text("engine") ?? "",
    types: new Map(rows.map((row) => [row.text("name"), row.text("type")])),
  }));
  if (!columns.ok) return columns;
  const { engine, types } = columns.value;
  const archive = `\`${spelledTable(name)}\``;
  if (types.size === 0 || engine === "MaterializedView") {
    // system.columns hides a table that is denied, so only a read tells that from one that is not there.
    const read = await session.select({ title, sql: sql`SELECT 1 FROM ${tableIdentifier(name)} LIMIT 0` }, () => null);
    if (!read.ok && read.reason.includes("ACCESS_DENIED")) {
      const grant = (on: string): string => grantLine("SELECT", on, session.connection.username);
      const remedy =
        types.size === 0
          ? `Run ${grant(spelledTable(name))}.`
          : `Reading a materialized view takes the grant on its source too. Run ${grant(`system.${SYSTEM_LOGS[log]}`)}, or make the view write \`TO\` a table and name that in \`logs.${log}\`.`;
      return { ...read, remedy };
    }
    if (!read.ok && !read.reason.includes("UNKNOWN_")) return read;
    if (!read.ok) {
      const remedy = `Correct \`logs.${log}\` on the ClickHouse connection, or point its \`url\` at a node that has the table.`;
      return gap(`The archive ${archive} does not exist on the node that answers.`, remedy, read.evidence);
    }
  }
  const missing = LOG_COLUMNS[log].filter((column) => !types.has(column)).map((column) => `\`${column}\``);
  if (missing.length > 0) {
    return gap(
      `The archive ${archive} lacks ${listed(missing)}, or Rowtrace's user may not read that.`,
      `Copy those columns of system.${SYSTEM_LOGS[log]} too, and check that \`logs.${log}\` names the archive of that log.`,
      columns.evidence,
    );
  }
  // Only its microseconds tell a row that was copied twice from two rows.
  if (!/^DateTime64\([6-9]/.test(types.get("event_time_microseconds") ?? "")) {
    const reason = `The archive ${archive} does not keep \`event_time_microseconds\` as DateTime64(6).`;
    return gap(reason, "Give the column that type.", columns.evidence);
  }
  return observed(engine, columns.evidence);
}

/** Where only some nodes have it, it is taken for a central one. The rows that it then lacks show as unlogged parts. */
function isOnEveryNode(session: Session, log: LogName, { database, table }: TableName): Promise<Observed<boolean>> {
  const query = session.byNode(sql`
    SELECT ${NODE_NAME} AS node, count() AS columns_needed
    FROM system.columns WHERE database = ${database} AND table = ${table} AND name IN (${LOG_COLUMNS[log]})`);
  return session.select({ title: `Archive of ${SYSTEM_LOGS[log]} by node`, sql: query }, (rows) =>
    rows.every((row) => row.number("columns_needed") === LOG_COLUMNS[log].length),
  );
}

async function systemLogAnswers(session: Session, log: LogName): Promise<boolean> {
  const system = await openSystemLog(session, log);
  if (!system.ok || !system.value.isEverywhere) return false;
  const each = sql`SELECT count() AS found FROM (SELECT event_time FROM ${system.value.from} LIMIT 1)`;
  const query = sql`SELECT found FROM ${session.onEveryNode(each)}`;
  const answer = await session.select({ title: "System log", sql: query }, () => null);
  // Being denied it is no fault: that may be why there is an archive.
  session.recorder.forget(answer);
  return answer.ok;
}
