import type { LogName } from "@/lib/model/connections";
import type { Observed } from "@/lib/model/observed";
import { listed } from "@/lib/wording/count";
import { LOG_COLUMNS, openArchive, type Archive } from "./archive";
import { grantLine, spelledTable } from "./grants";
import type { Session } from "./session";
import { identifier, nested, sql, tableIdentifier, type Sql } from "./sql";
import { SYSTEM_LOGS } from "./system-logs";

// An archive may hold these as text, or as the Enum of another version.
const ENUMS = new Set(["type", "event_type", "merge_reason"]);

function selected(column: string): Sql {
  const name = identifier(column);
  if (ENUMS.has(column)) return sql`toString(${name}) AS ${name}`;
  // This is by far the widest column, and one entry of it is read.
  if (column === "ProfileEvents") return sql`map('AsyncInsertQuery', ${name}['AsyncInsertQuery']) AS ${name}`;
  return name;
}

/**
 * How a query reads the logs. A system log holds its own node's rows, once each, so each node works on its own. An archive
 * may hold any node's rows any number of times, so there the rows are gathered first and worked on in one place.
 */
export class Logs {
  constructor(
    private readonly session: Session,
    readonly archives: ReadonlyMap<LogName, Archive>,
  ) {}

  get gathered(): boolean {
    return this.archives.size > 0;
  }

  nameOf(log: LogName): string {
    const archive = this.archives.get(log);
    return archive ? spelledTable(archive.table) : `system.${SYSTEM_LOGS[log].name}`;
  }

  /** For archives that lag or have holes. */
  get remedy(): string {
    const tables = listed([...this.archives.keys()].map((log) => this.nameOf(log)));
    const grants = [...this.archives]
      .filter(([, { withSystemLog }]) => !withSystemLog)
      .map(([log]) => grantLine("SELECT", `system.${SYSTEM_LOGS[log].name}*`, this.session.connection.username));
    const tail = ` To have the rows that are not copied yet read from the system logs, run ${listed(grants)}.`;
    return `Copy every row of every node into ${tables}, as it is logged.${grants.length > 0 ? tail : ""}`;
  }

  /** What follows FROM, inside `across`. The rows of query_log may repeat, so nothing may be summed over them. */
  rows(log: LogName, where: Sql): Sql {
    const all = this.rowsWithRepeats(log, where);
    return this.gathered && log !== "query" ? nested(sql`SELECT DISTINCT * FROM ${all}`) : all;
  }

  /** The same, for a query that repeated rows do not mislead. Taking them out needs memory for each. */
  rowsWithRepeats(log: LogName, where: Sql): Sql {
    if (!this.gathered) {
      return sql`
        ${SYSTEM_LOGS[log].copies}
        WHERE ${where}`;
    }
    const each = (table: Sql): Sql => sql`
      SELECT ${LOG_COLUMNS[log].map(selected)}
      FROM ${table}
      WHERE ${where}`;
    return nested(this.fromEach(log, each));
  }

  /** A table expression with what a query over `rows` gives for the whole cluster. */
  across(query: Sql): Sql {
    return this.gathered ? nested(query) : this.session.onEveryNode(query);
  }

  /** A query with the rows that `each` gives from every table that holds the log, on every node that has one. */
  fromEach(log: LogName, each: (table: Sql, isArchive: boolean) => Sql): Sql {
    const everywhere = (query: Sql): Sql => sql`SELECT * FROM ${this.session.onEveryNode(query)}`;
    const archive = this.archives.get(log);
    const own = everywhere(each(SYSTEM_LOGS[log].copies, false));
    if (!archive) return own;
    const copy = each(tableIdentifier(archive.table), true);
    const copied = archive.onEveryNode ? everywhere(copy) : copy;
    if (!archive.withSystemLog) return copied;
    return sql`
      ${copied}
      UNION ALL
      ${own}`;
  }

  /** A table expression with what two queries of the same columns give from every copy of query_log and of part_log. */
  fromBoth(ofQueries: (table: Sql) => Sql, ofParts: (table: Sql) => Sql): Sql {
    const from = (log: LogName, each: (table: Sql) => Sql): Sql =>
      this.gathered ? this.fromEach(log, each) : each(SYSTEM_LOGS[log].copies);
    return this.across(sql`
      ${from("query", ofQueries)}
      UNION ALL
      ${from("part", ofParts)}`);
  }
}

/** Every read of the logs goes through here. An archive that is denied or unfit comes back as the gap. */
export async function withLogs<T>(
  session: Session,
  needed: LogName[],
  read: (logs: Logs) => Promise<Observed<T>>,
): Promise<Observed<T>> {
  const archives = new Map<LogName, Archive>();
  for (const log of needed) {
    const table = session.connection.logs?.[log];
    if (!table) continue;
    const archive = await openArchive(session, log, table);
    if (!archive.ok) return archive;
    archives.set(log, archive.value);
  }
  return read(new Logs(session, archives));
}
