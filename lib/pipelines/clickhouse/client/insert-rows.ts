import type { PartitionSpan } from "@/lib/model/facts/memory";
import type { TableName, TableShape } from "@/lib/model/facts/table";
import { distinct } from "@/lib/model/grouping";
import { maxOffset } from "@/lib/model/span";
import { united } from "../partition-spans";
import type { Logs } from "./logs";
import type { Row, TableCollection } from "./session";
import { anyOf, instant, NOTHING, sql, type Sql } from "./sql";
import { loggedSince, namesInLog, partsOf, TOKEN, type Period } from "./system-logs";

// Which rows of the logs are a pipeline's inserts, and what their tokens say.

export interface LedgerSubject extends Period {
  tokenTopic: string;
  storage: TableName;
  /** Every table that an insert may name on its way to `storage`, that one included. */
  route: TableName[];
  /** Leaves out, to the millisecond, the inserts that an earlier reading had. */
  startedAfterMs?: number;
  /** How many inserts one query takes on, where the default is not wanted. */
  insertsPerSlice?: number;
}

/** A collection whose table is resolved, and whose nodes have answered. */
export interface LedgerCollection extends TableCollection {
  table: TableShape;
  subject: LedgerSubject;
}

export const literally = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/** The rows of query_log for any insert, from the start of the period on. */
export function insertsSince({ sinceMs }: Period): Sql {
  return sql`${loggedSince(sinceMs)} AND query_kind = 'Insert'`;
}

export function startedInPeriod({ untilMs, startedAfterMs }: LedgerSubject): Sql {
  const early = sql`query_start_time_microseconds <= ${instant(untilMs)}`;
  if (startedAfterMs === undefined) return early;
  return sql`${early} AND query_start_time_microseconds > ${instant(startedAfterMs)}`;
}

/** An insert that fails before it starts lists no tables, so there the statement's text has to say. */
export function onRoute({ route }: LedgerSubject): Sql {
  const names = distinct(route.map(({ table }) => literally(table))).join("|");
  const statement = `(?i)INTO +([^ ]+[.])?[\`"]?(${names})[\`"]?[[:space:](]`;
  const databases = distinct(route.map(({ database }) => database));
  return sql`
    (hasAny(tables, [${namesInLog(route)}]) OR empty(tables) AND match(query, ${statement})
      AND (current_database IN (${databases}) OR multiSearchAny(query, [${databases}])))`;
}

export function newParts({ sinceMs, storage }: LedgerSubject): Sql {
  return sql`
    ${loggedSince(sinceMs)}
    AND event_type = 'NewPart' AND ${partsOf(storage)}`;
}

/** Whether a token names offsets, of whatever topic. */
export const namesOffsets = (token: Sql): Sql => sql`match(${token}, '-[0-9]+-[0-9]+-[0-9]+$')`;

/** Needed for `of_topic` to mean what it says, and cheap enough to come first. */
export function startsWithTopic({ tokenTopic }: LedgerSubject, token: Sql): Sql {
  return sql`startsWith(${token}, ${`${tokenTopic}-`})`;
}

/**
 * For a WITH clause: what follows the topic's name in a token. `of_topic` says whether that is a partition and two
 * offsets, and not the rest of a longer name. A regular expression would take as long as reading the logs does.
 */
export function tokenFields({ tokenTopic }: LedgerSubject, token: Sql): Sql {
  return sql`
    splitByChar('-', substring(${token}, ${Buffer.byteLength(tokenTopic) + 2})) AS fields,
    ifNull(toInt32OrNull(fields[1]), -1) AS kafka_partition,
    ifNull(toInt64OrNull(fields[2]), -1) AS first_offset, ifNull(toInt64OrNull(fields[3]), -1) AS last_offset,
    length(fields) = 3 AND kafka_partition >= 0 AND first_offset >= 0 AND last_offset >= first_offset AS of_topic`;
}

/** `columns` of the topic's inserts, which may name the fields of their tokens. `also` is a further condition. */
export function tokenRows(logs: Logs, subject: LedgerSubject, columns: Sql, also: Sql = NOTHING): Sql {
  const isInsert = sql`
    ${insertsSince(subject)} ${also}
    AND ${startedInPeriod(subject)} AND ${startsWithTopic(subject, TOKEN)}
    AND ${onRoute(subject)}`;
  return sql`
    WITH ${tokenFields(subject, TOKEN)}
    SELECT ${columns}
    FROM ${logs.rows("query", isInsert)}`;
}

export const spanOf = (row: Row): PartitionSpan => ({
  partition: row.number("kafka_partition"),
  start: row.offset("first_offset"),
  end: row.offset("last_offset") + 1n,
});

const MOST_SPELLED_OUT = 8;
const LARGEST_KEY = 2n ** 63n - 1n;

function spelledOut(spans: PartitionSpan[]): Sql {
  return anyOf(
    spans.map(
      ({ partition, start, end }) =>
        sql`kafka_partition = ${partition} AND last_offset >= ${start} AND first_offset < ${end}`,
    ),
  );
}

/** Whether the batch of `kafka_partition`, `first_offset` and `last_offset` has an offset in one of the spans. */
export function touches(spans: PartitionSpan[]): Sql {
  const all = united(spans).sort((a, b) => a.partition - b.partition);
  if (all.length <= MOST_SPELLED_OUT) return spelledOut(all);
  // The partitions are laid end to end, so that two binary searches do for any number of spans.
  const top = all.reduce((end, span) => maxOffset(end, span.end), 0n);
  const stride = 10n ** BigInt(String(top).length);
  const lastPartition = all.at(-1)?.partition ?? 0;
  if (BigInt(lastPartition + 2) * stride > LARGEST_KEY) return spelledOut(all);
  const keys = (edge: "start" | "end"): bigint[] => all.map((span) => BigInt(span.partition) * stride + span[edge]);
  const key = (offset: Sql): Sql => sql`toInt64(kafka_partition) * ${stride} + least(${offset}, ${top})`;
  return sql`
    kafka_partition <= ${lastPartition}
    AND roundDown(${key(sql`last_offset`)}, [-1, ${keys("start")}])
      > roundDown(${key(sql`first_offset`)}, [-1, ${keys("end")}])`;
}
