import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import type { LogName } from "@/lib/model/connections";
import { distinct, groupBy } from "@/lib/model/grouping";
import { mapObserved, observed, type Observed } from "@/lib/model/observed";
import { keptSinceMs } from "@/lib/model/ttl";
import { NODE_NAME, type Session } from "./session";
import { sql, tableIdentifier, unionOf, type Sql } from "./sql";
import { LOG_COLUMNS, logColumn, SYSTEM_LOGS } from "./system-logs";
import { isAtLeast } from "./version";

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
  return session.select({ title: "System logs", sql: query, cells: HOLDS_NO_CONTENT, live: true }, (rows) =>
    rows.map((row) => ({
      node: row.text("node"),
      version: row.text("version"),
      name: row.text("name"),
      keptSinceMs: keptSinceMs(row.text("ttl"), row.number("now_unix") * 1000, row.number("today_unix") * 1000),
    })),
  );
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
