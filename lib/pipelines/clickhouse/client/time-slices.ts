import type { Observed } from "@/lib/model/observed";
import { ofTable, type AskedTables } from "./asked-tables";
import { insertsSince, type LedgerSubject } from "./insert-rows";
import type { Logs } from "./logs";
import type { Session } from "./session";
import { NOTHING, sql, type Sql } from "./sql";
import { loggedSince, second, type Period } from "./system-logs";

// Joining the two logs takes memory for each insert, so a long period is read a slice at a time.

const INSERTS_PER_SLICE = 800_000;
const MOST_STEPS = 100_000;

/** Whole seconds, from `fromMs` up to but not including `toMs`. Null leaves that end open. */
export interface Times {
  fromMs: number | null;
  toMs: number | null;
}

export const ALL_TIMES: Times = { fromMs: null, toMs: null };

/** The inserts that started in these times. */
export interface TimeSlice extends Times {
  /** When their rows were logged, and so the parts of those that have ended. A slow insert ends after `toMs`. */
  reach: Times;
  /** Whether `reach` takes in so much of other slices that their rows have to be kept out. */
  reachesFar: boolean;
  logRows: number;
}

interface Survey {
  slices: TimeSlice[];
  /** Whether any insert is a shard's share of a Distributed one. */
  spread: boolean;
}

/** A shard's share goes with the insert that it came from, however late it is delivered. An archive need not say when that was. */
export function startOfInsert(logs: Logs, spread: boolean): Sql {
  if (logs.gathered) return sql`toDateTime(query_start_time_microseconds)`;
  return spread ? sql`if(is_initial_query, query_start_time, initial_query_start_time)` : sql`query_start_time`;
}

export const isBounded = ({ fromMs, toMs }: Times): boolean => fromMs !== null || toMs !== null;

export function within(time: Sql, { fromMs, toMs }: Times): Sql {
  const lower = fromMs === null ? null : sql`${time} >= ${second(fromMs)}`;
  const upper = toMs === null ? null : sql`${time} < ${second(toMs)}`;
  return lower && upper ? sql`${lower} AND ${upper}` : (lower ?? upper ?? sql`1`);
}

/** A further condition on a log's rows, which lets ClickHouse skip the rest of the log. */
export function loggedWithin(times: Times): Sql {
  return isBounded(times) ? sql`AND ${within(sql`event_time`, times)}` : NOTHING;
}

/** The Unix time, rounded down so that a count for each takes little memory however long the period. */
export function stepOf(time: Sql, { sinceMs, untilMs }: Period): Sql {
  const seconds = Math.ceil((untilMs - sinceMs) / 1000 / MOST_STEPS);
  return seconds <= 1 ? sql`toUInt32(${time})` : sql`toUInt32(intDiv(toUInt32(${time}), ${seconds}) * ${seconds})`;
}

interface Counted {
  firstStartMs: number;
  firstShareMs: number | null;
  lastRowMs: number;
  logRows: number;
}

function slicesOf(counted: Counted[]): TimeSlice[] {
  if (counted.length === 0) return [{ ...ALL_TIMES, reach: ALL_TIMES, reachesFar: false, logRows: 0 }];
  return counted.map(({ firstStartMs, firstShareMs, lastRowMs, logRows }, index) => {
    const [before, after] = [counted[index - 1], counted[index + 1]];
    // A shard whose clock is behind logs its share before the insert began.
    const earlyMs = before ? Math.max(0, firstStartMs - (firstShareMs ?? Infinity)) : 0;
    const lateMs = after ? Math.max(0, lastRowMs + 1000 - after.firstStartMs) : 0;
    const afterEndsMs = counted[index + 2]?.firstStartMs ?? after?.lastRowMs ?? 0;
    const isLast = index === counted.length - 2;
    return {
      fromMs: before ? firstStartMs : null,
      toMs: after?.firstStartMs ?? null,
      reach: { fromMs: before ? firstStartMs - earlyMs : null, toMs: after ? after.firstStartMs + lateMs : null },
      reachesFar:
        (before !== undefined && earlyMs * 10 > firstStartMs - before.firstStartMs) ||
        (after !== undefined &&
          lateMs * 10 > afterEndsMs - after.firstStartMs &&
          (!isLast || after.logRows * 10 > logRows)),
      logRows,
    };
  });
}

/** Counts every insert, whatever its table: that reads only narrow columns, and also limits each query's time. */
function surveyQuery(logs: Logs, { period, have }: AskedTables, insertsPerSlice: number): Sql {
  const start = startOfInsert(logs, true);
  const inserts = (table: Sql): Sql => sql`
    SELECT ${stepOf(start, period)} AS step, count() AS query_rows, toUInt64(0) AS parts, toUInt32(max(event_time)) AS last_row,
      toUInt32(minIf(${startOfInsert(logs, false)}, is_initial_query = 0)) AS first_share
    FROM ${table}
    WHERE ${insertsSince(period)} AND ${start} <= ${second(period.untilMs)}
    GROUP BY step`;
  const parts = (table: Sql): Sql => sql`
    SELECT ${stepOf(sql`event_time`, period)} AS step, toUInt64(0) AS query_rows, count() AS parts, step AS last_row, toUInt32(0) AS first_share
    FROM ${table}
    WHERE ${loggedSince(period.sinceMs)} AND event_type = 'NewPart' AND ${have} AND event_time <= ${second(period.untilMs)}
    GROUP BY step`;
  return sql`
    SELECT min(step) AS first_start_unix, min(share) AS first_share_unix, max(last) AS last_row_unix, sum(rows) AS log_rows
    FROM (
      SELECT step, min(nullIf(first_share, 0)) AS share, max(last_row) AS last, sum(query_rows + parts) AS rows,
        sum(greatest(intDiv(sum(query_rows) + 1, 2), sum(parts))) OVER (ORDER BY step) AS so_far
      FROM ${logs.fromBoth(inserts, parts)}
      GROUP BY step
    )
    GROUP BY intDiv(so_far - 1, ${insertsPerSlice}) ORDER BY first_start_unix`;
}

/** What fits in one slice with other tables' inserts does so alone. */
export function surveyLogs(session: Session, logs: Logs, subject: LedgerSubject): Promise<Observed<Survey>> {
  const { storage, insertsPerSlice = INSERTS_PER_SLICE } = subject;
  const query = ofTable({ storage, period: subject }, null, (tables) => surveyQuery(logs, tables, insertsPerSlice), 1);
  return session.select({ title: "Size of the logs", ...query, live: true }, (rows) => {
    const counted = rows.map((row) => ({
      firstStartMs: row.number("first_start_unix") * 1000,
      firstShareMs: row.maybe("first_share_unix") === null ? null : row.number("first_share_unix") * 1000,
      lastRowMs: row.number("last_row_unix") * 1000,
      logRows: row.number("log_rows"),
    }));
    return { slices: slicesOf(counted), spread: counted.some(({ firstShareMs }) => firstShareMs !== null) };
  });
}
