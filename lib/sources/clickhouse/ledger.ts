import { kindOfCause } from "@/lib/diagnosis/error-kinds";
import { showing } from "@/lib/masking/cells";
import type { Attempt, LedgerEdge, ViewRun, WrittenRange } from "@/lib/model/facts/ledger";
import type { TableName } from "@/lib/model/facts/table";
import { distinct, groupBy } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import { unite, type Span } from "@/lib/model/span";
import { tidyClickHouseError } from "../stack-trace";
import { withLogs, type Logs } from "./logs";
import { utc, type Row, type Session } from "./session";
import { anyOf, instant, NOTHING, sql, type Sql } from "./sql";
import { loggedIn, loggedSince, namesInLog, partsOf, TOKEN, type Period } from "./system-logs";

export const MOST_ATTEMPTS = 100_000;
const MOST_FAILURES = 500;
const MOST_CONDITIONS = 300;
const DEDUPLICATED = 389;

export interface LedgerSubject extends Period {
  tokenTopic: string;
  storage: TableName;
  /** Every table that an insert may name on its way to `storage`, that one included. */
  route: TableName[];
  /** Leaves out, to the millisecond, the inserts that an earlier reading had. */
  startedAfterMs?: number;
}

export type PartitionSpan = Span & { partition: number };

export interface LedgerRanges {
  written: WrittenRange[];
  irregular: PartitionSpan[];
}

const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** One row for each INSERT: the offsets in its token, how it ended, and the parts that it really wrote. */
function inserts(logs: Logs, subject: LedgerSubject): Sql {
  const { tokenTopic, storage, route, sinceMs, untilMs } = subject;
  const tokenPattern = `^${literally(tokenTopic)}-[0-9]+-[0-9]+-[0-9]+$`;
  // An insert that fails before it starts lists no tables, so there the statement's text has to say.
  const names = distinct(route.map(({ table }) => literally(table))).join("|");
  const statement = `(?i)INTO +([^ ]+[.])?[\`"]?(${names})[\`"]?[[:space:](]`;
  const databases = distinct(route.map(({ database }) => database));
  const { startedAfterMs } = subject;
  const startedLater =
    startedAfterMs === undefined ? NOTHING : sql` AND query_start_time_microseconds > ${instant(startedAfterMs)}`;
  const isInsert = sql`
    ${loggedSince(sinceMs)}
    AND query_start_time_microseconds <= ${instant(untilMs)}${startedLater}
    AND query_kind = 'Insert' AND match(${TOKEN}, ${tokenPattern})
    AND (hasAny(tables, [${namesInLog(route)}]) OR empty(tables) AND match(query, ${statement})
      AND (current_database IN (${databases}) OR multiSearchAny(query, [${databases}])))`;
  const isPart = sql`
    ${loggedSince(sinceMs)}
    AND event_type = 'NewPart' AND ${partsOf(storage)}`;
  const onNode = sql`
    SELECT * FROM (
      SELECT query_id, any(initial_query_id) AS insert_id, any(is_initial_query) AS initial,
        any(${TOKEN}) AS node_token, min(query_start_time_microseconds) AS node_started,
        countIf(type != 'QueryStart') > 0 AS node_ended, max(exception_code) AS node_code,
        max(substring(exception, 1, 500)) AS node_error, max(written_rows) AS node_reported,
        max(Settings['input_format_allow_errors_num'] NOT IN ('', '0')
          OR Settings['input_format_allow_errors_ratio'] NOT IN ('', '0')) AS node_lenient,
        max(Settings['async_insert'] = '1' OR ProfileEvents['AsyncInsertQuery'] > 0) AS node_async
      FROM ${logs.rows("query", isInsert)}
      GROUP BY query_id
    ) AS queries LEFT JOIN (
      SELECT query_id, sumIf(rows, error = 0) AS node_rows, sumIf(rows, error = ${DEDUPLICATED}) AS node_deduplicated,
        sum(size_in_bytes) AS node_bytes
      FROM ${logs.rows("part", isPart)}
      GROUP BY query_id
    ) AS parts USING query_id`;
  // The shards of a Distributed insert each log a query of their own, tied together by initial_query_id.
  return sql`
    SELECT insert_id, argMax(node_token, initial) AS token,
      toUInt32(splitByChar('-', token)[-3]) AS kafka_partition,
      toInt64OrZero(splitByChar('-', token)[-2]) AS first_offset, toInt64OrZero(splitByChar('-', token)[-1]) AS last_offset,
      min(node_started) AS started, min(node_ended) AS ended, max(node_code) AS error_code, max(node_error) AS error_text,
      argMax(node_reported, initial) AS reported_rows, sum(ifNull(node_rows, 0)) AS part_rows,
      sum(ifNull(node_deduplicated, 0)) AS deduplicated_rows, sum(ifNull(node_bytes, 0)) AS part_bytes,
      max(node_lenient) AS allows_bad_rows, max(node_async) AS async
    FROM ${logs.across(onNode)}
    GROUP BY insert_id`;
}

/** `lead` is what the diagnosis puts before the error when it groups errors by kind. */
function errorIn({ recorder }: Session, row: Row, lead = ""): string {
  const whole = recorder.redactor.clean(row.text("error_text"));
  const error = tidyClickHouseError(whole);
  return recorder.mask?.cause(error, whole, kindOfCause(lead + error)) ?? error;
}

const spanOf = (row: Row): PartitionSpan => ({
  partition: row.number("kafka_partition"),
  start: row.offset("first_offset"),
  end: row.offset("last_offset") + 1n,
});

/** The inserts merged into ranges inside ClickHouse, so that millions of batches come back as a few rows. */
export function readRanges(
  session: Session,
  subject: LedgerSubject,
  title = "Offset ledger",
): Promise<Observed<LedgerRanges>> {
  return withLogs(session, ["query", "part"], (logs) => {
    const query = sql`
      SELECT kafka_partition, position AS first_offset, next_position - 1 AS last_offset, kind, times
      FROM (
        SELECT kafka_partition, kind, position, sum(change) OVER so_far AS times, leadInFrame(position) OVER ahead AS next_position
        FROM (
          SELECT kafka_partition, edge.1 AS position, sum(edge.2) AS change,
            if(ended AND NOT async AND error_code = 0 AND deduplicated_rows = 0 AND part_rows = last_offset - first_offset + 1,
              'written', 'irregular') AS kind
          FROM (
            ${inserts(logs, subject)}
          ) ARRAY JOIN [(first_offset, 1), (last_offset + 1, -1)] AS edge
          GROUP BY kafka_partition, kind, position HAVING change != 0
        )
        WINDOW so_far AS (PARTITION BY kafka_partition, kind ORDER BY position ROWS UNBOUNDED PRECEDING),
          ahead AS (PARTITION BY kafka_partition, kind ORDER BY position ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING)
      )
      WHERE times > 0
      ORDER BY kafka_partition, first_offset, kind`;
    return session.select({ title, sql: query }, (rows) => ({
      written: rows
        .filter((row) => row.text("kind") === "written")
        .map((row) => ({ ...spanOf(row), times: row.number("times") })),
      irregular: rows.filter((row) => row.text("kind") === "irregular").map(spanOf),
    }));
  });
}

/** Keeps the SQL short: past a few hundred spans, each partition's are replaced by one that holds them all. */
export function fewSpans(spans: PartitionSpan[]): PartitionSpan[] {
  const united = [...groupBy(spans, (span) => span.partition)].map(([partition, own]) =>
    unite(own).map((span) => ({ ...span, partition })),
  );
  if (united.flat().length <= MOST_CONDITIONS) return united.flat();
  return united.flatMap((own) => (own[0] ? [{ ...own[0], end: own.at(-1)?.end ?? own[0].end }] : []));
}

export function readAttempts(
  session: Session,
  subject: LedgerSubject,
  title: string,
  touching: PartitionSpan[],
  which: "all" | "last failures" = "all",
): Promise<Observed<Attempt[]>> {
  return withLogs(session, ["query", "part"], (logs) => {
    const selection =
      which === "all"
        ? sql`ORDER BY started, insert_id LIMIT ${MOST_ATTEMPTS}`
        : sql`AND error_code != 0 ORDER BY started DESC, insert_id LIMIT ${MOST_FAILURES}`;
    const conditions = touching.map(
      ({ partition, start, end }) =>
        sql`kafka_partition = ${partition} AND last_offset >= ${start} AND first_offset < ${end}`,
    );
    const query = sql`
      SELECT ${utc(sql`started`)} AS started_utc, token, multiIf(error_code != 0, 'failed', ended, 'finished', 'open') AS ending,
        part_rows, deduplicated_rows, reported_rows, error_code, error_text,
        kafka_partition, first_offset, last_offset, part_bytes, allows_bad_rows, async, insert_id
      FROM (
        ${inserts(logs, subject)}
      )
      WHERE ${anyOf(conditions)}
      ${selection}`;
    return session.select({ title, sql: query }, (rows) =>
      rows.map((row) => ({
        ...spanOf(row),
        token: row.text("token"),
        queryId: row.text("insert_id"),
        startedMs: row.ms("started_utc"),
        ending: row.text("ending") as Attempt["ending"],
        errorCode: row.number("error_code"),
        error: errorIn(session, row),
        reportedRows: row.number("reported_rows"),
        partRows: row.number("part_rows"),
        deduplicatedRows: row.number("deduplicated_rows"),
        partBytes: row.number("part_bytes"),
        allowsBadRows: row.text("allows_bad_rows") === "1",
        async: row.text("async") === "1",
      })),
    );
  });
}

/** Deleted records took their timestamps with them, so the times of the inserts have to place the window. */
export function readEdges(
  session: Session,
  subject: LedgerSubject,
  window: { fromMs: number; toMs: number },
  partitions: number[],
): Promise<Observed<LedgerEdge[]>> {
  return withLogs(session, ["query", "part"], (logs) => {
    const query = sql`
      SELECT kafka_partition,
        maxIfOrNull(last_offset + 1, started < ${instant(window.fromMs)}) AS end_before_window,
        minIfOrNull(first_offset, started >= ${instant(window.toMs)}) AS first_after_window
      FROM (
        ${inserts(logs, { ...subject, sinceMs: 0 })}
      )
      WHERE kafka_partition IN (${partitions})
      GROUP BY kafka_partition ORDER BY kafka_partition`;
    const offset = (row: Row, name: string): bigint | null => (row.maybe(name) === null ? null : row.offset(name));
    return session.select({ title: "Window by inserts", sql: query }, (rows) =>
      rows.map((row) => ({
        partition: row.number("kafka_partition"),
        endBeforeWindow: offset(row, "end_before_window"),
        firstAfterWindow: offset(row, "first_after_window"),
      })),
    );
  });
}

/** The runs of the views that feed the table, where one threw or wrote fewer rows than it read. */
export function readViewRuns(session: Session, subject: LedgerSubject): Promise<Observed<ViewRun[]>> {
  return withLogs(session, ["views"], (logs) => {
    const fellShort = sql`
      ${loggedIn(subject)}
      AND view_target IN (${namesInLog([subject.storage])}) AND (exception_code != 0 OR written_rows < read_rows)`;
    const each = sql`
      SELECT ${utc(sql`event_time_microseconds`)} AS time_utc, view_name, read_rows, written_rows, exception_code,
        substring(exception, 1, 500) AS error_text, initial_query_id AS insert_id
      FROM ${logs.rows("views", fellShort)}`;
    const query = sql`
      SELECT * FROM ${logs.across(each)}
      ORDER BY time_utc, insert_id, view_name
      LIMIT ${MOST_ATTEMPTS}`;
    return session.select({ title: "View runs", sql: query, cells: showing("view_name") }, (rows) =>
      rows.map((row) => ({
        queryId: row.text("insert_id"),
        view: row.text("view_name"),
        readRows: row.number("read_rows"),
        error: row.number("exception_code") === 0 ? null : errorIn(session, row, `${row.text("view_name")}: `),
      })),
    );
  });
}
