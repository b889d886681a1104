import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import type { LogName } from "@/lib/model/connections";
import type { TableName } from "@/lib/model/facts/table";
import { evidenceOf, gap, observed, type Observed } from "@/lib/model/observed";
import { listed } from "@/lib/wording/count";
import { grantLine, spelledTable } from "./grants";
import { openSystemLog } from "./log-tables";
import { NODE_NAME, type Session } from "./session";
import { sql, tableIdentifier } from "./sql";
import { LOG_COLUMNS, SYSTEM_LOGS } from "./system-logs";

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
  const each = sql`
    SELECT ${NODE_NAME} AS node, count() AS columns_needed
    FROM system.columns WHERE database = ${database} AND table = ${table} AND name IN (${LOG_COLUMNS[log]})`;
  const query = sql`
    SELECT node, columns_needed FROM ${session.onEveryNode(each)}
    ORDER BY node`;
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
