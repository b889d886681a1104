import type { LogName } from "@/lib/model/connections";
import type { TableName } from "@/lib/model/facts/table";
import type { Observed } from "@/lib/model/observed";
import { listed } from "@/lib/wording/count";
import { grantLine, spelledTable } from "./grants";
import { openArchive, openSystemLog, type Archive, type SystemLog } from "./log-tables";
import type { Session } from "./session";
import { identifier, nested, sql, tableIdentifier, unionOf, type Sql } from "./sql";
import { LOG_COLUMNS, logColumn, optionalColumn, SYSTEM_LOGS, type Period } from "./system-logs";

/**
 * How a query reads the logs. A system log holds its own node's rows, once each, so each node works on its own. An archive
 * may hold any node's rows any number of times, so there the rows are gathered first and worked on in one place.
 */
export class Logs {
  constructor(
    private readonly session: Session,
    readonly archives: ReadonlyMap<LogName, Archive>,
    private readonly systemLogs: ReadonlyMap<LogName, SystemLog>,
  ) {}

  system(log: LogName): SystemLog {
    const system = this.systemLogs.get(log);
    if (!system) throw new Error(`${SYSTEM_LOGS[log]} is read without having been opened.`);
    return system;
  }

  get gathered(): boolean {
    return this.archives.size > 0;
  }

  nameOf(log: LogName): string {
    const archive = this.archives.get(log);
    return archive ? spelledTable(archive.table) : `system.${SYSTEM_LOGS[log]}`;
  }

  /** For archives that lag or have holes. */
  get remedy(): string {
    const tables = listed([...this.archives.keys()].map((log) => this.nameOf(log)));
    const grants = [...this.archives]
      .filter(([, { withSystemLog }]) => !withSystemLog)
      .map(([log]) => grantLine("SELECT", `system.${SYSTEM_LOGS[log]}`, this.session.connection.username));
    const tail = ` To have the rows that are not copied yet read from the system logs, run ${listed(grants)}.`;
    return `Copy every row of every node into ${tables}, as it is logged.${grants.length > 0 ? tail : ""}`;
  }

  /** What follows FROM, inside `across`. The rows of query_log may repeat, so nothing may be summed over them. */
  rows(log: LogName, where: Sql): Sql {
    const all = this.rowsWithRepeats(log, where);
    return this.gathered && log !== "query" ? nested(sql`SELECT DISTINCT * FROM ${all}`) : all;
  }

  /**
   * The same, for a query that repeated rows do not mislead. Taking them out needs memory for each. `optional` columns are
   * empty where an archive lacks them.
   */
  rowsWithRepeats(log: LogName, where: Sql, optional: string[] = []): Sql {
    if (!this.gathered) {
      return sql`
        ${this.system(log).from}
        WHERE ${where}`;
    }
    const further = optional.map((column) => sql`${optionalColumn(column)} AS ${identifier(`optional ${column}`)}`);
    const each = (table: Sql): Sql => sql`
      SELECT ${[...LOG_COLUMNS[log].map(logColumn), ...further]}
      FROM ${table}
      WHERE ${where}`;
    return nested(this.fromEach(log, each));
  }

  /** One of the `optional` columns of `rowsWithRepeats`. */
  optional(column: string): Sql {
    return identifier(this.gathered ? `optional ${column}` : column);
  }

  /** A table expression, inside `across`, with what a query gives on the nodes whose rows are being worked on. */
  beside(query: Sql): Sql {
    return this.gathered ? this.session.onEveryNode(query) : nested(query);
  }

  /** A table expression with what a query over `rows` gives for the whole cluster. */
  across(query: Sql): Sql {
    return this.gathered ? nested(query) : this.session.onEveryNode(query);
  }

  /** A query with the rows that `each` gives from every table that holds the log, on every node that has one. */
  fromEach(log: LogName, each: (table: Sql, isArchive: boolean) => Sql): Sql {
    const everywhere = (query: Sql): Sql => sql`SELECT * FROM ${this.session.onEveryNode(query)}`;
    const archive = this.archives.get(log);
    const own = everywhere(each(this.system(log).from, false));
    if (!archive) return own;
    const copy = each(tableIdentifier(archive.table), true);
    const copied = archive.onEveryNode ? everywhere(copy) : copy;
    return archive.withSystemLog ? unionOf([copied, own]) : copied;
  }

  /** A table expression with what two queries of the same columns give from every copy of query_log and of part_log. */
  fromBoth(ofQueries: (table: Sql) => Sql, ofParts: (table: Sql) => Sql): Sql {
    const from = (log: LogName, each: (table: Sql) => Sql): Sql =>
      this.gathered ? this.fromEach(log, each) : each(this.system(log).from);
    return this.across(unionOf([from("query", ofQueries), from("part", ofParts)]));
  }
}

/** What became of one table's parts in a period is read with these. */
export interface PartSearch {
  session: Session;
  logs: Logs;
  storage: TableName;
  period: Period;
}

/** Every read of the logs goes through here. An archive that is denied or unfit comes back as the gap. */
export async function withLogs<T>(
  session: Session,
  needed: LogName[],
  read: (logs: Logs) => Promise<Observed<T>>,
): Promise<Observed<T>> {
  const archives = new Map<LogName, Archive>();
  const systemLogs = new Map<LogName, SystemLog>();
  for (const log of needed) {
    const system = await openSystemLog(session, log);
    if (!system.ok) return system;
    systemLogs.set(log, system.value);
    const table = session.connection.logs?.[log];
    if (!table) continue;
    const archive = await openArchive(session, log, table);
    if (!archive.ok) return archive;
    archives.set(log, archive.value);
  }
  return read(new Logs(session, archives, systemLogs));
}
