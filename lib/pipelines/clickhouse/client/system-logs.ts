import type { LogName } from "@/lib/model/connections";
import type { TableName } from "@/lib/model/facts/table";
import { identifier, instant, sql, type Sql } from "./sql";

const DAY_MS = 86_400_000;

export const SYSTEM_LOGS: Record<LogName, string> = {
  query: "query_log",
  part: "part_log",
  views: "query_views_log",
  async: "asynchronous_insert_log",
};

const TIMES = ["event_date", "event_time", "event_time_microseconds"];

/** Every column that a query of the logs reads. */
export const LOG_COLUMNS: Record<LogName, string[]> = {
  query: [
    ...TIMES,
    ...["type", "query_id", "initial_query_id", "is_initial_query", "query_start_time_microseconds", "query_kind"],
    ...["query", "current_database", "tables", "user", "exception_code", "exception", "written_rows"],
    ...["Settings", "ProfileEvents"],
  ],
  part: [
    ...TIMES,
    ...["event_type", "query_id", "database", "table", "part_name", "partition_id", "rows", "size_in_bytes"],
    ...["merged_from", "merge_reason", "read_rows", "error"],
  ],
  views: [
    ...TIMES,
    ...["initial_query_id", "view_name", "view_target", "read_rows", "written_rows", "exception_code", "exception"],
  ],
  async: [
    ...TIMES,
    ...["database", "table", "query_id", "rows", "status", "exception", "flush_query_id", "flush_time_microseconds"],
  ],
};

// An archive or an earlier copy may hold these as text, or as the Enum of another version.
const ENUMS = new Set(["type", "event_type", "merge_reason", "status"]);

/** A column, in a form that is the same from every table that holds the log. */
export function logColumn(column: string): Sql {
  const name = identifier(column);
  if (ENUMS.has(column)) return sql`toString(${name}) AS ${name}`;
  // This is by far the widest column, and one entry of it is read.
  if (column === "ProfileEvents") return sql`map('AsyncInsertQuery', ${name}['AsyncInsertQuery']) AS ${name}`;
  return name;
}

/** As text, which is empty where the table has no such column. */
export const optionalColumn = (column: string): Sql => sql`concat('', '', COLUMNS(${`^${column}$`}) APPLY toString)`;

export const DEDUPLICATED = 389;
/** The part is committed here and its quorum was not seen, or Keeper did not say whether it is committed. */
export const UNKNOWN_STATUS = 319;

/** A row of part_log for a part that came to be, or may have. */
export const MADE_A_PART: Sql = sql`error IN (0, ${UNKNOWN_STATUS}) AND event_type IN ('NewPart', 'DownloadPart', 'MergeParts', 'MutatePart')`;

export const TOKEN: Sql = sql`Settings['insert_deduplication_token']`;

/** On ClickHouse's clock. Both ends are spelled out in the SQL, so that running it again gives the same rows. */
export interface Period {
  sinceMs: number;
  untilMs: number;
}

/** A time in whole seconds. ClickHouse compares it with `event_time` without widening each row's value. */
export function second(ms: number): Sql {
  return sql`toDateTime(${new Date(ms).toISOString().slice(0, 19).replace("T", " ")}, 'UTC')`;
}

/** `event_date` only prunes. It is in the server's zone, hence the day to spare. */
export function loggedSince(sinceMs: number): Sql {
  const date = new Date(Math.max(0, sinceMs - DAY_MS)).toISOString().slice(0, 10);
  return sql`event_date >= ${date} AND event_time >= ${second(Math.max(0, sinceMs))}`;
}

export function loggedIn({ sinceMs, untilMs }: Period): Sql {
  return sql`
    ${loggedSince(sinceMs)}
    AND event_time_microseconds <= ${instant(untilMs)}`;
}

export function partsOf({ database, table }: TableName): Sql {
  return sql`database = ${database} AND table = ${table}`;
}

/** query_log puts backquotes round a name that is not a plain word. */
export function namesInLog(tables: TableName[]): string[] {
  const quote = (name: string): string =>
    /^[A-Za-z_]\w*$/.test(name) ? name : `\`${name.replace(/[\\`]/g, "\\$&")}\``;
  const spellings = tables.flatMap(({ database, table }) => [
    `${database}.${table}`,
    `${quote(database)}.${quote(table)}`,
  ]);
  return [...new Set(spellings)];
}
