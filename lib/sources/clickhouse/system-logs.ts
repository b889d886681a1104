import type { LogName } from "@/lib/model/connections";
import type { TableName } from "@/lib/model/facts/table";
import { instant, sql, type Sql } from "./sql";

const DAY_MS = 86_400_000;

const systemLog = (name: string) => ({ name, copies: sql`merge('system', ${`^${name}(_[0-9]+)?$`})` });

// An upgrade renames a log to query_log_0 and starts a new one, so each log is read with its earlier copies.
export const SYSTEM_LOGS: Record<LogName, { name: string; copies: Sql }> = {
  query: systemLog("query_log"),
  part: systemLog("part_log"),
  views: systemLog("query_views_log"),
};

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
