import type { WrittenRange } from "@/lib/model/facts/ledger";
import type { PartitionSpan } from "@/lib/model/facts/memory";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import {
  insertsSince,
  namesOffsets,
  newParts,
  onRoute,
  spanOf,
  startedInPeriod,
  startsWithTopic,
  tokenFields,
  type LedgerSubject,
} from "./insert-rows";
import type { Logs } from "./logs";
import type { Row, Session } from "./session";
import { nested, NOTHING, sql, type Sql } from "./sql";
import { second, TOKEN, UNKNOWN_STATUS } from "./system-logs";
import { isBounded, loggedWithin, startOfInsert, within, type TimeSlice } from "./time-slices";

// Most of the time goes into grouping both logs by query id, and each aggregate adds to it. So there are two: the greatest
// token, and one sum with the parts' rows in its low digits and the marks of the query's rows above them.

const MARK_UNIT = 10_000_000_000;
// No sum of the marks of two queries equals one of a single query's.
const [START, FINISH, BAD_END] = [10, 11, 13];
const FINISHED = [FINISH, START + FINISH];
const ONE_QUERY = [0, START, BAD_END, START + BAD_END, ...FINISHED];
// These stand in for a token. Both sort before any topic's name, and in this order.
const PART = "(part)";
const NOT_OWN = "(started at another time)";

// Two ids whose hashes collide count as one reused id, so their inserts are listed, by their real ids.
const ID = sql`cityHash64(query_id)`;
const MARK = sql`multiIf(type = 'QueryStart', ${START}, exception_code = 0 AND Settings['async_insert'] != '1', ${FINISH}, ${BAD_END})`;

const KINDS = ["written", "irregular", "reused query id", "parts of no batch"] as const;
type Kind = (typeof KINDS)[number];
const numberOf = (kind: Kind): number => KINDS.indexOf(kind) + 1;

export interface SliceRanges {
  slice: TimeSlice;
  written: WrittenRange[];
  irregular: PartitionSpan[];
  /** Whether its reach may hold parts that no insert with a token accounts for. If not, it has none. */
  strayParts: boolean;
  /** Whether several queries had the same id. */
  reusesIds: boolean;
}

interface SliceReading {
  logs: Logs;
  subject: LedgerSubject;
  slice: TimeSlice;
  spread: boolean;
}

function isOwn({ logs, subject, slice, spread }: SliceReading): Sql {
  if (!isBounded(slice)) return startedInPeriod(subject);
  const started = within(startOfInsert(logs, spread), slice);
  const periodCuts = slice.toMs === null || spread || subject.startedAfterMs !== undefined;
  return periodCuts ? sql`${started} AND ${startedInPeriod(subject)}` : started;
}

/** `columns` of the rows of query_log that are in reach, each row once. */
function queryRows({ logs, subject, slice }: SliceReading, columns: Sql): Sql {
  const inReach = sql`
    ${insertsSince(subject)} ${loggedWithin(slice.reach)}
    AND ${startOfInsert(logs, false)} <= ${second(subject.untilMs)} AND ${onRoute(subject)}`;
  return sql`
    SELECT ${logs.gathered ? sql`DISTINCT ON (query_id, type, event_time_microseconds) ${columns}` : columns}
    FROM ${logs.rows("query", inReach)}`;
}

/** One row for each query id on a node. */
function queries(reading: SliceReading): Sql {
  const { logs, subject, slice, spread } = reading;
  const inside = within(sql`event_time`, slice);
  const columns = sql`
    ${ID} AS id, if(${isOwn(reading)}, ${TOKEN}, if(${TOKEN} = '', '', ${NOT_OWN})) AS row_token,
      ${MARK} * ${MARK_UNIT} AS amount,
      event_time${spread ? sql`, cityHash64(initial_query_id) AS initial_id` : NOTHING}`;
  // An insert that ran for hours must not bring in the other rows of those hours.
  const overEdge = sql`${insertsSince(subject)} ${loggedWithin(slice.reach)} AND NOT (${inside}) AND ${isOwn(reading)}`;
  const near = sql`
    WHERE ${inside} OR id IN (
      SELECT ${ID} FROM ${logs.rows("query", overEdge)}
    )`;
  return sql`
    SELECT max(row_token) AS token, intDiv(sum(amount), ${MARK_UNIT}) AS marks, sum(amount) % ${MARK_UNIT} AS part_rows,
      marks IN (${FINISHED}) AS finished, marks NOT IN (${ONE_QUERY}) AS reused${spread ? sql`, max(initial_id) AS insert_id` : NOTHING}
    FROM (
      ${queryRows(reading, columns)}
      UNION ALL
      SELECT ${ID}, if(${inside} AND event_time <= ${second(subject.untilMs)}, ${PART}, ''), toUInt64(rows), event_time${spread ? sql`, 0` : NOTHING}
      FROM ${logs.rows("part", sql`${newParts(subject)} ${loggedWithin(slice.reach)} AND error IN (0, ${UNKNOWN_STATUS})`)}
    )
    ${slice.reachesFar ? near : NOTHING}
    GROUP BY id`;
}

/** The shards of a Distributed insert each log a query of their own, tied together by initial_query_id. */
function inserts(reading: SliceReading): Sql {
  const each = reading.logs.across(queries(reading));
  if (!reading.spread) return each;
  return nested(sql`
    SELECT token, sum(share.part_rows) AS part_rows, min(share.finished) AS finished, max(share.reused) AS reused
    FROM ${each} AS share
    GROUP BY insert_id, token`);
}

/** With the batches' starts and ends sorted, one that ends where the next starts cancels out. What is left is a few ranges. */
function ranges(subject: LedgerSubject, from: Sql, kind: Sql): Sql {
  return sql`
    SELECT kafka_partition, position AS first_offset, next_position - 1 AS last_offset, [${KINDS}][kind_number] AS kind, times
    FROM (
      SELECT kafka_partition, kind_number, position, sum(sum(change)) OVER so_far AS times, leadInFrame(position) OVER ahead AS next_position
      FROM (
        SELECT kafka_partition, kind_number, next_start, end FROM (
          WITH ${tokenFields(subject, sql`token`)}
          SELECT kafka_partition,
            ${kind} AS kind_number,
            arrayRotateLeft(arraySort(groupArray(first_offset)), 1) AS next_starts,
            arraySort(groupArray(greatest(first_offset, last_offset) + 1)) AS ends
          FROM ${from}
          GROUP BY kafka_partition, kind_number HAVING kind_number > 0
        ) ARRAY JOIN next_starts AS next_start, ends AS end WHERE next_start != end
      ) ARRAY JOIN [next_start, end] AS position, [1, -1] AS change
      GROUP BY kafka_partition, kind_number, position HAVING sum(change) != 0
      WINDOW so_far AS (PARTITION BY kafka_partition, kind_number ORDER BY position ROWS UNBOUNDED PRECEDING),
        ahead AS (PARTITION BY kafka_partition, kind_number ORDER BY position ROWS BETWEEN CURRENT ROW AND 1 FOLLOWING)
    )
    WHERE times > 0
    ORDER BY kafka_partition, first_offset, kind`;
}

function everyInsert(reading: SliceReading): Sql {
  const { subject } = reading;
  const token = sql`token`;
  const kind = sql`
    multiIf(reused, ${numberOf("reused query id")},
      ${startsWithTopic(subject, token)} AND of_topic, if(finished AND part_rows = last_offset - first_offset + 1, ${numberOf("written")}, ${numberOf("irregular")}),
      part_rows > 0 AND token NOT IN ('', ${NOT_OWN}) AND NOT ${namesOffsets(token)}, ${numberOf("parts of no batch")}, 0)`;
  return ranges(subject, inserts(reading), kind);
}

/** Which of them wrote the parts is worked out when they are listed. */
function insertsWithReusedIds(reading: SliceReading): Sql {
  const { logs, subject } = reading;
  const each = sql`
    SELECT token FROM (
      ${queryRows(reading, sql`${ID} AS id, ${TOKEN} AS token, ${isOwn(reading)} AS own`)}
    )
    WHERE own AND id IN (
      SELECT id FROM (
        ${queryRows(reading, sql`${ID} AS id, ${MARK} AS mark`)}
      )
      GROUP BY id HAVING sum(mark) NOT IN (${ONE_QUERY})
    )
    GROUP BY token`;
  return ranges(
    subject,
    logs.across(each),
    sql`if(${startsWithTopic(subject, sql`token`)} AND of_topic, ${numberOf("irregular")}, 0)`,
  );
}

const ofKind = (rows: Row[], kind: Kind): Row[] => rows.filter((row) => row.text("kind") === kind);

export async function readSlice(
  session: Session,
  reading: SliceReading,
  title: string,
): Promise<Observed<SliceRanges>> {
  const all = await session.select({ title, sql: everyInsert(reading) }, (rows) => ({
    slice: reading.slice,
    written: ofKind(rows, "written").map((row) => ({ ...spanOf(row), times: row.number("times") })),
    irregular: ofKind(rows, "irregular").map(spanOf),
    strayParts: ofKind(rows, "parts of no batch").length > 0,
    reusesIds: ofKind(rows, "reused query id").length > 0,
  }));
  if (!all.ok || !all.value.reusesIds) return all;
  const query = { title: `${title}, reused query ids`, sql: insertsWithReusedIds(reading) };
  const reused = await session.selectEach(query, spanOf);
  if (!reused.ok) return reused;
  const irregular = [...all.value.irregular, ...reused.value];
  return observed({ ...all.value, irregular, strayParts: true }, evidenceOf(all, reused));
}
