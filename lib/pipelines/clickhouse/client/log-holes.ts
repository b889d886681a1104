import type { UnloggedParts } from "@/lib/model/facts/ledger";
import type { TableName } from "@/lib/model/facts/table";
import type { Observed } from "@/lib/model/observed";
import type { Logs } from "./logs";
import { NODE_NAME, utc, type Session } from "./session";
import { instant, sql, type Sql } from "./sql";
import { loggedIn, loggedSince, MADE_A_PART, optionalColumn, partsOf, type Period } from "./system-logs";

// A log can lag, skip a period, a node or a user, and shows none of it. The table's own parts do.

export interface PartsNotArchived extends UnloggedParts {
  /** Whether a merge is among what is missing. */
  merges: boolean;
}

/**
 * Each part that is in the table, or that a logged merge used up, must have been logged as made. So every row in the table
 * leads back to its insert, or a hole shows, even one that took in whole generations of merges. Names repeat between nodes
 * and an archive need not say whose a row is, so they are counted.
 */
export function readPartsNotArchived(
  session: Session,
  logs: Logs,
  storage: TableName,
  period: Period,
): Promise<Observed<PartsNotArchived>> {
  const until = instant(period.untilMs);
  // The replicas of a Shared table list the same parts, which one of them made.
  const onNode = sql`
    SELECT name, modification_time, active, if(engine LIKE 'Shared%', '', ${NODE_NAME}) AS holder
    FROM system.parts WHERE ${partsOf(storage)} AND rows > 0`;
  const query = sql`
    SELECT part, ${utc(sql`max(seen)`)} AS seen_utc, sum(made) AS times_made,
      greatest(sum(held), sum(in_use) + sum(used_up)) AS times_seen,
      max(seen) >= (SELECT max(newest) FROM (
        ${logs.fromEach("part", (log) => sql`SELECT max(event_time) AS newest FROM ${log} WHERE ${loggedSince(period.sinceMs)}`)}
      )) AS after_newest_row
    FROM (
      SELECT name AS part, toDateTime(max(modification_time), 'UTC') AS seen,
        uniqExact(holder) AS held, uniqExactIf(holder, active) AS in_use, 0 AS used_up, 0 AS made
      FROM ${session.onEveryNode(onNode)}
      WHERE modification_time <= ${until} GROUP BY name
      UNION ALL
      SELECT entry.1, toDateTime(if(entry.2, 0, toUInt32(event_time)), 'UTC'), 0, 0, 1 - entry.2, entry.2
      FROM ${logs.rows("part", sql`${partsOf(storage)} AND ${MADE_A_PART}`)}
      ARRAY JOIN arrayPushBack(arrayMap(name -> (name, 0), if(event_time_microseconds <= ${until}, merged_from, [])), (part_name, 1)) AS entry
    )
    GROUP BY part HAVING times_made < times_seen AND max(seen) >= ${instant(period.sinceMs)}
    ORDER BY seen_utc DESC, part
    LIMIT 100`;
  return session.select({ title: "Unlogged parts", sql: query, live: true }, (rows) => ({
    // The times are in whole seconds.
    lastMs: rows[0] ? rows[0].ms("seen_utc") + 999 : null,
    mayAwaitFlush: rows.some((row) => row.text("after_newest_row") === "1"),
    merges: rows.length === 100 || rows.some((row) => !/^[^_]+_\d+_\d+_0$/.test(row.text("part"))),
  }));
}

export interface Vanished {
  partitionId: string;
  /** When the last of the parts that are gone was written. */
  writtenMs: number;
  /** Some node has each of those blocks, and the log does not say whether it is the one that wrote them. */
  unattributed: boolean;
}

/**
 * The partitions in which a part was written and no part now holds its block. Merges keep a block's number, and drops end
 * it. Each shard numbers its own blocks, so every node that can have written one must hold it. Servers that share a host
 * differ in their folders.
 */
export function readVanishedParts(
  session: Session,
  logs: Logs,
  storage: TableName,
  period: Period,
): Promise<Observed<Vanished[]>> {
  const holder = sql`
    SELECT ${NODE_NAME} AS node, FQDN() AS host_name, data_paths
    FROM system.tables WHERE database = ${storage.database} AND name = ${storage.table}`;
  const onNode = sql`
    SELECT ${NODE_NAME} AS node, partition_id, min_block_number, max_block_number
    FROM system.parts WHERE ${partsOf(storage)} AND active AND rows > 0`;
  const inserted = (log: Sql): Sql => sql`
    SELECT partition_id, part_name, event_time_microseconds,
      ${optionalColumn("hostname")} AS host, ${optionalColumn("path_on_disk")} AS folder
    FROM ${log}
    WHERE ${loggedIn(period)} AND ${partsOf(storage)} AND event_type = 'NewPart' AND error = 0 AND rows > 0`;
  const query = sql`
    SELECT partition_id, count() AS blocks_gone, ${utc(sql`max(written)`)} AS last_written,
      min(arrayCount(span -> block BETWEEN span.2 AND span.3, spans) >= times AND length(writers) > 1) AS writer_unknown
    FROM (
      SELECT partition_id, block, arrayMap(one -> one.1, if(empty(by_folder), on_host, by_folder)) AS writers,
        uniqExact(event_time_microseconds) AS times, max(event_time_microseconds) AS written
      FROM (
        SELECT *, arrayFilter(one -> arrayExists(path -> startsWith(folder, path), one.3), on_host) AS by_folder FROM (
          WITH (SELECT arraySort(groupArray((node, host_name, data_paths))) FROM ${session.onEveryNode(holder)}) AS holders
          SELECT partition_id, toInt64OrZero(splitByChar('_', part_name)[2]) AS block, event_time_microseconds, folder,
            arrayFilter(one -> one.2 = host OR NOT arrayExists(any_one -> any_one.2 = host, holders), holders) AS on_host
          FROM (
            ${logs.fromEach("part", inserted)}
          )
        )
      )
      GROUP BY partition_id, block, writers
    ) AS logged LEFT JOIN (
      SELECT partition_id, groupArray((node, min_block_number, max_block_number)) AS spans
      FROM ${session.onEveryNode(onNode)}
      GROUP BY partition_id
    ) AS held USING partition_id
    WHERE arrayCount(span -> has(writers, span.1) AND block BETWEEN span.2 AND span.3, spans) < greatest(times, length(writers))
    GROUP BY partition_id ORDER BY partition_id`;
  return session.select({ title: "Parts that are gone", sql: query, live: true }, (rows) =>
    rows.map((row) => ({
      partitionId: row.text("partition_id"),
      writtenMs: row.ms("last_written"),
      unattributed: row.text("writer_unknown") === "1",
    })),
  );
}

/** The same from the system log, where each node checks its own blocks. That costs little enough for every run. */
export function readDroppedBlocks(
  session: Session,
  logs: Logs,
  storage: TableName,
  period: Period,
): Promise<Observed<Vanished[]>> {
  const inserted = sql`${loggedIn(period)} AND ${partsOf(storage)} AND event_type = 'NewPart' AND error = 0 AND rows > 0`;
  const each = sql`
    SELECT logged.partition_id AS partition_id, max(written) AS last FROM (
      SELECT partition_id, toInt64OrZero(splitByChar('_', part_name)[2]) AS block, event_time_microseconds AS written
      FROM ${logs.rows("part", inserted)}
    ) AS logged ASOF LEFT JOIN (
      SELECT partition_id, min_block_number AS first_held, max_block_number + 1 AS past_held
      FROM system.parts WHERE ${partsOf(storage)} AND active AND rows > 0
    ) AS held ON logged.partition_id = held.partition_id AND logged.block >= held.first_held
    WHERE block >= ifNull(past_held, 0)
    GROUP BY partition_id`;
  const query = sql`
    SELECT partition_id, ${utc(sql`max(last)`)} AS last_written FROM ${logs.across(each)}
    GROUP BY partition_id ORDER BY partition_id`;
  return session.select({ title: "Parts that are gone", sql: query, live: true }, (rows) =>
    rows.map((row) => ({
      partitionId: row.text("partition_id"),
      writtenMs: row.ms("last_written"),
      unattributed: false,
    })),
  );
}
