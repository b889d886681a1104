import type { PartArrivals } from "@/lib/model/facts/ledger";
import type { Removal, TableName } from "@/lib/model/facts/table";
import { greatest, groupBy, sumOf } from "@/lib/model/grouping";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import { AskedTables, ofTable } from "./asked-tables";
import { hasAsyncLog } from "./async-inserts";
import { insertsSince, namesOffsets } from "./insert-rows";
import { withLogs, type PartSearch } from "./logs";
import { utc, type Session } from "./session";
import type { SliceRanges } from "./slice-ranges";
import { instant, sql, type Sql } from "./sql";
import { loggedSince, MADE_A_PART, TOKEN, type Period } from "./system-logs";
import { ALL_TIMES, loggedWithin, type Times } from "./time-slices";

const LONGEST_INSERT_MS = 10 * 60_000;

interface Search extends PartSearch {
  /** Whether asynchronous_insert_log can be read. */
  withFlushes: boolean;
}

const arrived = ({ logged }: AskedTables, times: Times): Sql => sql`
  ${logged} ${loggedWithin(times)}
  AND event_type = 'NewPart' AND ${MADE_A_PART} AND rows > 0`;

function countParts(search: PartSearch, times: Times): Promise<Observed<PartArrivals[]>> {
  const { session, logs } = search;
  const each = (tables: AskedTables): Sql => sql`
    SELECT ${tables.column("partition_id")}, rows, event_time_microseconds AS written
    FROM ${logs.rows("part", arrived(tables, times))}`;
  const sqlOf = (tables: AskedTables): Sql => sql`
    SELECT partition_id, count() AS parts, sum(rows) AS total_rows, ${utc(sql`max(written)`)} AS last_part
    FROM ${logs.across(each(tables))}
    GROUP BY partition_id ORDER BY partition_id`;
  return session.selectEach({ title: "Parts written", ...ofTable(search, "partition_id", sqlOf) }, (row) => ({
    partitionId: row.text("partition_id"),
    rows: row.number("total_rows"),
    lastMs: row.ms("last_part"),
    lastUnexplainedMs: null,
  }));
}

/** The query ids that explain a part: an insert that names its offsets, and a flush of none but such inserts. */
function explainedIds({ logs, period, withFlushes }: Search, partIds: Sql): Sql {
  const sinceMs = period.sinceMs - LONGEST_INSERT_MS;
  const namingOffsets = (ids: Sql): Sql => sql`
    SELECT query_id FROM (
      SELECT query_id, ${TOKEN} AS token FROM ${logs.rows("query", insertsSince({ ...period, sinceMs }))}
    )
    WHERE query_id IN (
      ${ids}
    ) AND ${namesOffsets(sql`token`)}`;
  if (!withFlushes) return namingOffsets(partIds);
  const entries = sql`
    (
      SELECT query_id, flush_query_id FROM ${logs.rowsWithRepeats("async", loggedSince(sinceMs))}
    )
    WHERE flush_query_id IN (
      ${partIds}
    )`;
  return sql`
    ${namingOffsets(partIds)}
    UNION ALL
    SELECT flush_query_id FROM ${entries}
    GROUP BY flush_query_id HAVING min(query_id IN (
      ${namingOffsets(sql`SELECT query_id FROM ${entries}`)}
    ))`;
}

/** A part that no logged insert with a token explains means a hole in query_log, or another writer. */
function findUnexplained(search: Search, times: Times, flushedMs: number): Promise<Observed<PartArrivals[]>> {
  const { session, logs } = search;
  const parts = logs.rowsWithRepeats("part", arrived(new AskedTables([search]), times));
  const each = sql`
    SELECT partition_id, written FROM (
      SELECT partition_id, event_time_microseconds AS written, query_id FROM ${parts}
    )
    WHERE query_id NOT IN (
      ${explainedIds(search, sql`SELECT query_id FROM ${parts}`)}
    )`;
  const query = sql`
    SELECT partition_id, ${utc(sql`max(written)`)} AS last_unexplained,
      ${utc(sql`maxIf(written, written <= ${instant(flushedMs)})`)} AS last_before_flush
    FROM ${logs.across(each)}
    GROUP BY partition_id ORDER BY partition_id`;
  return session.selectEach({ title: "Parts of no logged batch", sql: query }, (row) => ({
    partitionId: row.text("partition_id"),
    rows: 0,
    lastMs: row.ms("last_unexplained"),
    lastUnexplainedMs: row.ms("last_unexplained"),
    ...(row.ms("last_before_flush") > 0 && { lastForeignMs: row.ms("last_before_flush") }),
  }));
}

const overlap = (a: Times, b: Times): boolean =>
  (a.fromMs ?? -Infinity) < (b.toMs ?? Infinity) && (b.fromMs ?? -Infinity) < (a.toMs ?? Infinity);

/**
 * With the ledger's `slices`, unexplained parts are looked for only where it saw that there may be some. A part after
 * `flushedMs` may only be ahead of its insert, since each log is flushed on its own.
 */
export async function readArrivals(
  session: Session,
  storage: TableName,
  period: Period,
  slices?: SliceRanges[],
  flushedMs: number = period.untilMs,
): Promise<Observed<PartArrivals[]>> {
  const withFlushes = await hasAsyncLog(session);
  return withLogs(session, withFlushes ? ["query", "part", "async"] : ["query", "part"], async (logs) => {
    const search = { session, logs, storage, period, withFlushes };
    const each: Times[] = slices?.map(({ slice }) => slice) ?? [ALL_TIMES];
    const doubted = slices?.filter(({ strayParts }) => strayParts).map(({ slice }) => slice.reach) ?? each;
    const reads: Observed<PartArrivals[]>[] = [];
    const found: PartArrivals[] = [];
    // An archive's repeated rows have to be taken out, a slice at a time.
    for (const times of logs.gathered ? each : [ALL_TIMES]) {
      const counted = await countParts(search, times);
      if (!counted.ok) return counted;
      reads.push(counted);
      for (const arrival of counted.value) found.push(arrival);
    }
    // The last such part casts its doubt on all that came before it.
    for (const times of each.filter((one) => doubted.some((reach) => overlap(one, reach))).reverse()) {
      const unexplained = await findUnexplained(search, times, flushedMs);
      if (!unexplained.ok) return unexplained;
      reads.unshift(unexplained);
      for (const arrival of unexplained.value) found.push(arrival);
      if (unexplained.value.some(({ lastForeignMs }) => lastForeignMs)) break;
    }
    const arrivals = [...groupBy(found, ({ partitionId }) => partitionId)].map(([partitionId, own]) => ({
      partitionId,
      rows: sumOf(own, ({ rows }) => rows),
      lastMs: greatest(own.map(({ lastMs }) => lastMs)) ?? 0,
      lastUnexplainedMs: greatest(own.map(({ lastUnexplainedMs }) => lastUnexplainedMs)),
      lastForeignMs: greatest(own.map(({ lastForeignMs }) => lastForeignMs ?? null)) ?? undefined,
    }));
    return observed(arrivals, evidenceOf(...reads));
  });
}

/** An insert's part is logged with the rows that were written for it. One that was attached whole has none. */
export function readAttachedParts(session: Session, storage: TableName, period: Period): Promise<Observed<Removal[]>> {
  const each = sql`
    SELECT partition_id, event_time_microseconds AS written FROM system.part_log
    WHERE ${arrived(new AskedTables([{ storage, period }]), ALL_TIMES)}
      AND notEmpty(ProfileEvents) AND ProfileEvents['MergeTreeDataWriterRows'] = 0`;
  const query = sql`
    SELECT partition_id, ${utc(sql`max(written)`)} AS last_part FROM ${session.onEveryNode(each)}
    GROUP BY partition_id ORDER BY partition_id`;
  return session.selectEach({ title: "Attached parts", sql: query }, (row) => ({
    kind: "copy",
    atMs: row.ms("last_part"),
    partitionId: row.text("partition_id"),
    what: "parts that system.part_log shows as attached",
  }));
}
