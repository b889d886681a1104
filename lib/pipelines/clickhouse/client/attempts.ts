import { kindOfCause } from "@/lib/core/error-kinds";
import { tidyClickHouseError } from "@/lib/core/evidence/stack-trace";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { PartitionSpan } from "@/lib/model/facts/memory";
import { distinct } from "@/lib/model/grouping";
import { evidenceOf, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { newParts, spanOf, tokenFields, tokenRows, touches, type LedgerSubject } from "./insert-rows";
import { withLogs, type Logs } from "./logs";
import { utc, type Row, type Session } from "./session";
import { NOTHING, sql, type Sql } from "./sql";
import { DEDUPLICATED, loggedSince, partsOf, second, TOKEN, UNKNOWN_STATUS } from "./system-logs";
import { ALL_TIMES, loggedWithin, stepOf, type Times } from "./time-slices";

const NO_QUORUM = 285;

/**
 * The error of a NewPart row, as it would be logged with hindsight. Error 319 is logged alike for a part that was stored,
 * for a deduplicated retry that waited for the same quorum, and for a part that was given up afterwards. Only a part that
 * was committed has left its temporary folder, and only one that was kept is held, merged or cleared away later. A part
 * can be merged and then detached as well, and its rows stay.
 */
function errorWithHindsight(logs: Logs, { storage, sinceMs }: LedgerSubject): Sql {
  const later = sql`
    ${loggedSince(sinceMs)} AND ${partsOf(storage)}
    AND error = 0 AND event_type IN ('MergeParts', 'MutatePart', 'RemovePart')`;
  const used = sql`
    SELECT arrayJoin(if(event_type = 'RemovePart', [part_name], merged_from)) FROM ${logs.rowsWithRepeats("part", later)}`;
  const held = sql`SELECT name FROM system.parts WHERE ${partsOf(storage)}`;
  const givenUp = sql`
    SELECT substring(name, length(reason) + 2) FROM system.detached_parts
    WHERE ${partsOf(storage)} AND reason IN ('noquorum', 'unexpected')`;
  const folder = logs.optional("path_on_disk");
  return sql`
    multiIf(error != ${UNKNOWN_STATUS} OR ${folder} = '', error,
      match(${folder}, '/tmp_[^/]*/?$'), ${DEDUPLICATED},
      part_name IN (SELECT * FROM ${logs.beside(held)}) OR part_name IN (${used}), 0,
      part_name IN (SELECT * FROM ${logs.beside(givenUp)}), ${NO_QUORUM}, error)`;
}

export const MOST_ATTEMPTS = 100_000;
const ROWS_PER_ATTEMPT = 3;
const MOST_FAILURES = 500;
// How long ClickHouse gathers asynchronous inserts by default, at most, and how long the flush may then take.
const BUSY_TIMEOUT_MS = 1000;
const FLUSH_MS = 10_000;

export interface AttemptSearch {
  subject: LedgerSubject;
  touching: PartitionSpan[];
  /** When their rows of query_log were logged, where the ledger has shown it. */
  logged?: Times;
  reusesIds?: boolean;
  /** How many to list, where the default is not wanted. */
  most?: number;
}

interface AttemptList {
  attempts: Attempt[];
  /** If not, these are the earliest. */
  complete: boolean;
}

/** `lead` is what the diagnosis puts before the error when it groups errors by kind. */
export function errorIn({ recorder }: Session, row: Row, lead = ""): string {
  const whole = recorder.redactor.clean(row.text("error_text"));
  const error = tidyClickHouseError(whole);
  return recorder.mask?.cause(error, whole, kindOfCause(lead + error)) ?? error;
}

/** `columns` of the rows of query_log that the search is for. */
function rowsFound(logs: Logs, search: AttemptSearch, columns: Sql, also: Sql = NOTHING): Sql {
  const { subject, touching, logged = ALL_TIMES } = search;
  const shown = sql`
    of_topic AND ${touches(touching)} AS wanted,
      ${columns}`;
  return sql`
    SELECT * FROM (
      ${tokenRows(logs, subject, shown, sql`${loggedWithin(logged)} ${also}`)}
    ) WHERE wanted`;
}

const rowLimit = ({ most = MOST_ATTEMPTS }: AttemptSearch): number => most * ROWS_PER_ATTEMPT;

/** One row for each INSERT: the offsets in its token, how it ended, and the parts that it really wrote. */
function attemptsQuery(logs: Logs, search: AttemptSearch, also: Sql, order: Sql, hindsight = false): Sql {
  const { subject, logged = ALL_TIMES, reusesIds = false } = search;
  const columns = sql`
    query_id, initial_query_id, is_initial_query, ${TOKEN} AS token, query_start_time_microseconds, event_time_microseconds,
    type != 'QueryStart' AS is_end, exception_code, substring(exception, 1, 500) AS error, written_rows,
    Settings['input_format_allow_errors_num'] NOT IN ('', '0') OR Settings['input_format_allow_errors_ratio'] NOT IN ('', '0') AS lenient,
    Settings['async_insert'] = '1' OR ProfileEvents['AsyncInsertQuery'] > 0 AS buffered,
    greatest(toUInt64OrZero(Settings['async_insert_busy_timeout_ms']), toUInt64OrZero(Settings['async_insert_busy_timeout_max_ms'])) AS busy_ms`;
  const isPart = sql`${newParts(subject)} ${loggedWithin({ ...logged, toMs: null })}`;
  // Times can step back, so they are asked only where the id does not say whose a part is.
  const ofOwn = (is: Sql): Sql =>
    reusesIds ? sql`${is} AND written >= node_started AND (written <= node_last_row OR NOT node_ended)` : is;
  const error = hindsight ? errorWithHindsight(logs, subject) : sql`error`;
  // The right side of a join is the one that is kept in memory.
  const onNode = sql`
    SELECT ${logs.gathered ? sql`DISTINCT *` : sql`*`} FROM (
      SELECT query_id AS part_query_id, part_name, event_time_microseconds AS written, rows, ${error} AS part_error, size_in_bytes
      FROM ${logs.rowsWithRepeats("part", isPart, hindsight ? ["path_on_disk"] : [])}
    ) AS parts RIGHT JOIN (
      SELECT query_id, token, any(initial_query_id) AS insert_id, any(is_initial_query) AS initial,
        min(query_start_time_microseconds) AS node_started, max(event_time_microseconds) AS node_last_row,
        max(is_end) AS node_ended, max(exception_code) AS node_code, max(error) AS node_error, max(written_rows) AS node_reported,
        max(lenient) AS node_lenient, max(buffered) AS node_async, max(busy_ms) AS node_busy_ms, sum(count()) OVER () AS node_rows_read
      FROM (
        ${rowsFound(logs, search, columns, also)}
        LIMIT ${rowLimit(search)}
      )
      GROUP BY query_id, token
    ) AS queries ON part_query_id = query_id`;
  // The shards of a Distributed insert each log a query of their own, tied together by initial_query_id.
  return sql`
    WITH ${tokenFields(subject, sql`token`)}
    SELECT ${utc(sql`min(node_started)`)} AS started_utc, token,
      multiIf(error_code != 0, 'failed', min(node_ended), 'finished', 'open') AS ending,
      sum(if(${ofOwn(sql`part_error = 0`)}, rows, 0)) AS part_rows,
      sum(if(${ofOwn(sql`part_error = ${DEDUPLICATED}`)}, rows, 0)) AS deduplicated_rows,
      sum(if(${ofOwn(sql`part_error = ${UNKNOWN_STATUS}`)}, rows, 0)) AS unconfirmed_rows,
      error_code = ${UNKNOWN_STATUS} AND positionCaseInsensitive(error_text, 'quorum') > 0 AS missed_quorum,
      argMax(node_reported, initial) AS reported_rows, max(node_code) AS error_code, max(node_error) AS error_text,
      kafka_partition, first_offset, last_offset, sum(if(${ofOwn(sql`size_in_bytes > 0`)}, size_in_bytes, 0)) AS part_bytes,
      max(node_lenient) AS allows_bad_rows, max(node_async) AS async, max(node_busy_ms) AS async_timeout_ms, insert_id,
      max(node_rows_read) >= ${rowLimit(search)} AS cut_short
    FROM ${logs.across(onNode)}
    GROUP BY insert_id, token
    ${order}`;
}

function attemptIn(session: Session, row: Row): Attempt {
  return {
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
    allowsBadRows: row.flag("allows_bad_rows"),
    ...(row.number("unconfirmed_rows") > 0 && { unconfirmedRows: row.number("unconfirmed_rows") }),
    ...(row.flag("missed_quorum") && { missedQuorum: true }),
    async: row.flag("async"),
    queuedUntilMs: row.ms("started_utc") + Math.max(BUSY_TIMEOUT_MS, row.number("async_timeout_ms")) + FLUSH_MS,
  };
}

/** The first start from which the inserts no longer fit in one query. */
function readCutoff(session: Session, logs: Logs, search: AttemptSearch, title: string): Promise<Observed<number>> {
  const step = stepOf(sql`query_start_time_microseconds`, search.subject);
  const query = sql`
    SELECT min(step) AS too_many_from_unix FROM (
      SELECT step, sum(count()) OVER (ORDER BY step) AS so_far
      FROM ${logs.across(rowsFound(logs, search, sql`${step} AS step`))}
      GROUP BY step
    ) WHERE so_far >= ${rowLimit(search)}`;
  return session.select(
    { title: `${title}, counted`, sql: query },
    ([row]) => (row?.number("too_many_from_unix") ?? 0) * 1000,
  );
}

export function listAttempts(session: Session, search: AttemptSearch, title: string): Promise<Observed<AttemptList>> {
  const { most = MOST_ATTEMPTS, touching } = search;
  if (touching.length === 0) return Promise.resolve(observed({ attempts: [], complete: true }, []));
  return withLogs(session, ["query", "part"], async (logs) => {
    // One row is enough to say that the rest were cut short.
    const order = sql`ORDER BY cut_short DESC, min(node_started), insert_id, token LIMIT 1 BY if(cut_short, ('', ''), (insert_id, token)) LIMIT ${most}`;
    const read = (also: Sql, hindsight: boolean): Promise<Observed<Attempt[] | null>> =>
      session.select({ title, sql: attemptsQuery(logs, search, also, order, hindsight), live: hindsight }, (rows) =>
        rows[0]?.text("cut_short") === "1" ? null : rows.map((row) => attemptIn(session, row)),
      );
    // Hindsight reads the names of all the table's parts, so it is asked for only where a part is unconfirmed.
    const list = async (also: Sql): Promise<Observed<Attempt[] | null>> => {
      const asLogged = await read(also, false);
      if (!valueOf(asLogged)?.some(({ unconfirmedRows }) => unconfirmedRows)) return asLogged;
      const settled = await read(also, true);
      if (!settled.ok) return { ...asLogged, evidence: evidenceOf(asLogged, settled) };
      session.recorder.forget(asLogged);
      return settled;
    };
    const all = await list(NOTHING);
    if (!all.ok) return all;
    if (all.value) return observed({ attempts: all.value, complete: all.value.length < most }, all.evidence);

    // The limit fell anywhere, even between an insert's start and its end.
    session.recorder.forget(all);
    const cutoff = await readCutoff(session, logs, search, title);
    if (!cutoff.ok) return cutoff;
    const earliest = await list(sql`AND query_start_time_microseconds < ${second(cutoff.value)}`);
    if (!earliest.ok) return earliest;
    return observed({ attempts: earliest.value ?? [], complete: false }, evidenceOf(cutoff, earliest));
  });
}

/** The failed ones are picked first, and then read with all their rows. */
export function listLastFailures(session: Session, search: AttemptSearch, title: string): Promise<Observed<Attempt[]>> {
  return withLogs(session, ["query", "part"], async (logs) => {
    const columns = sql`initial_query_id AS insert_id, query_start_time_microseconds AS started`;
    const query = sql`
      SELECT insert_id, ${utc(sql`started`)} AS started_utc
      FROM ${logs.across(rowsFound(logs, search, columns, sql`AND exception_code != 0`))}
      ORDER BY started DESC, insert_id LIMIT ${MOST_FAILURES}`;
    const last = await session.selectEach({ title: `${title}, their ids`, sql: query }, (row) => row.text("insert_id"));
    if (!last.ok || last.value.length === 0) return mapObserved(last, () => []);
    const ids = sql`AND initial_query_id IN (${distinct(last.value)})`;
    const order = sql`HAVING error_code != 0 ORDER BY min(node_started) DESC, insert_id, token LIMIT ${MOST_FAILURES}`;
    const failures = await session.selectEach({ title, sql: attemptsQuery(logs, search, ids, order) }, (row) =>
      attemptIn(session, row),
    );
    return { ...failures, evidence: evidenceOf(failures, last) };
  });
}
