import { showing } from "@/lib/core/masking/cells";
import type { Removal, TableName } from "@/lib/model/facts/table";
import type { Observed } from "@/lib/model/observed";
import { AskedTables, ofTable } from "./asked-tables";
import { withLogs, type PartSearch } from "./logs";
import { shardOf, type ReplicaPaths } from "./replicas";
import { NODE_NAME, utc, type Row, type Session } from "./session";
import { instant, NOTHING, sql, type Sql } from "./sql";
import { loggedSince, optionalColumn, partsOf, type Period } from "./system-logs";

// Rows that went with their part. No logged statement need have taken them, so query_log may have nothing.

function lossIn({ partitionAliases }: Session, row: Row, what: (part: string) => string): Removal {
  const part = row.text("part");
  return {
    kind: "lost-part",
    // The time is in whole seconds.
    atMs: row.ms("seen_utc") + 999,
    partitionId: row.text("partition_id"),
    what: what(`\`${partitionAliases?.inPartName(part) ?? part}\``),
  };
}

function detachedParts(session: Session, tables: AskedTables, paths: ReplicaPaths): Sql {
  const shard = shardOf(paths, NODE_NAME);
  // 23.8 does not say when the part was written.
  const detached = sql`
    SELECT ${shard} AS shard, ${tables.marked(sql`ifNull(partition_id, '')`)} AS partition, ifNull(reason, '') AS why, substring(name, length(why) + 2) AS part,
      min_block_number AS first_block, max_block_number AS last_block,
      toUnixTimestamp(ifNull(toDateTimeOrNull(${optionalColumn("modification_time")}), toDateTime(${tables.until}))) AS written
    FROM system.detached_parts
    WHERE ${tables.have} AND match(why, ${paths ? "^(broken|unexpected)" : "^broken"})
      AND written >= toUnixTimestamp(${tables.sinceSecond})`;
  const active = sql`
    SELECT ${shard} AS shard, ${tables.marked(sql`partition_id`)} AS partition, min_block_number, max_block_number
    FROM system.parts WHERE ${tables.have} AND active AND rows > 0`;
  const heldElsewhere = sql`
    LEFT JOIN (
      SELECT shard, partition, groupArray((min_block_number, max_block_number)) AS held
      FROM ${session.onEveryNode(active)}
      GROUP BY shard, partition
    ) AS active_parts USING (shard, partition)`;
  return sql`
    SELECT partition AS partition_id, part, max(why) AS reason, ${utc(sql`toDateTime(max(written))`)} AS seen_utc
    FROM (
      SELECT * FROM ${session.onEveryNode(detached)}
    ) AS detached_parts ${paths ? heldElsewhere : NOTHING}
    ${paths ? sql`WHERE NOT arrayExists(blocks -> blocks.1 <= first_block AND last_block <= blocks.2, held)` : NOTHING}
    GROUP BY partition, part ORDER BY seen_utc DESC, part`;
}

/**
 * The parts that ClickHouse set aside by itself. A replica fetches such a part again, if another still has its rows. One that
 * is detached as `noquorum` is no loss, since its insert was never acknowledged.
 */
export function readDetachedParts(
  session: Session,
  storage: TableName,
  paths: ReplicaPaths,
  period: Period,
): Promise<Observed<Removal[]>> {
  const query = ofTable({ storage, period }, "partition_id", (tables) => detachedParts(session, tables, paths));
  return session.selectEach({ title: "Detached parts", ...query, cells: showing("reason"), live: true }, (row) =>
    lossIn(session, row, (part) => `the part ${part}, which was detached as ${row.text("reason")}`),
  );
}

/**
 * A part that no replica has is replaced by an empty one of the same name, and `lost_part_count` says neither which nor
 * when. Any other empty part was logged as made by a merge, a mutation or a drop.
 */
export function readEmptiedParts(session: Session, storage: TableName, period: Period): Promise<Observed<Removal[]>> {
  return withLogs(session, ["part"], (logs) => {
    const held = sql`
      SELECT partition_id, name AS part, toUnixTimestamp(modification_time) AS seen, 0 AS made
      FROM system.parts WHERE ${partsOf(storage)} AND rows = 0 AND modification_time >= ${instant(period.sinceMs)}`;
    const logged = logs.fromEach(
      "part",
      (log) => sql`
        SELECT partition_id, part_name AS part, toUnixTimestamp(event_time) AS seen, event_type IN ('NewPart', 'MergeParts', 'MutatePart') AS made
        FROM ${log} WHERE ${loggedSince(period.sinceMs)} AND ${partsOf(storage)} AND rows = 0 AND error = 0
          AND event_type IN ('NewPart', 'MergeParts', 'MutatePart', 'DownloadPart', 'RemovePart')`,
    );
    const query = sql`
      SELECT partition_id, part, ${utc(sql`toDateTime(min(seen))`)} AS seen_utc FROM (
        SELECT * FROM ${session.onEveryNode(held)}
        UNION ALL
        ${logged}
      )
      GROUP BY partition_id, part HAVING NOT max(made) ORDER BY seen_utc DESC, part`;
    return session.selectEach({ title: "Lost parts", sql: query, live: true }, (row) =>
      lossIn(session, row, (part) => `the part ${part}, which no replica has any more`),
    );
  });
}

export interface Vanished {
  partitionId: string;
  /** When the last of the parts that are gone was written. */
  writtenMs: number;
  /** Some node has each of those blocks, and the log does not say whether it is the one that wrote them. */
  unattributed: boolean;
}

export const wroteRows = ({ logged }: AskedTables): Sql =>
  sql`${logged} AND event_type = 'NewPart' AND error = 0 AND rows > 0`;

const vanishedIn = (row: Row, unattributed = false): Vanished => ({
  partitionId: row.text("partition_id"),
  writtenMs: row.ms("last_written"),
  unattributed,
});

/** `each` gives the partitions in which a node's parts are gone, and when the `last` of them was written. */
function selectVanished(
  search: PartSearch,
  title: string,
  each: (tables: AskedTables) => Sql,
): Promise<Observed<Vanished[]>> {
  const sqlOf = (tables: AskedTables): Sql => sql`
    SELECT partition_id, ${utc(sql`max(last)`)} AS last_written FROM ${search.logs.across(each(tables))}
    GROUP BY partition_id ORDER BY partition_id`;
  const query = { title, ...ofTable(search, "partition_id", sqlOf), live: true };
  return search.session.selectEach(query, (row) => vanishedIn(row));
}

/**
 * The partitions in which a part was written and no part now holds its block. Merges keep a block's number, and drops end
 * it. Each shard numbers its own blocks, so every node that can have written one must hold it. Servers that share a host
 * differ in their folders.
 */
export function readVanishedParts({ session, logs, storage, period }: PartSearch): Promise<Observed<Vanished[]>> {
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
    WHERE ${wroteRows(new AskedTables([{ storage, period }]))}`;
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
  const title = "Parts that are gone";
  return session.selectEach({ title, sql: query, live: true }, (row) => vanishedIn(row, row.flag("writer_unknown")));
}

/** The same from the system log, where each node checks its own blocks. That costs little enough for every run. */
export function readDroppedBlocks(search: PartSearch): Promise<Observed<Vanished[]>> {
  const { logs } = search;
  const each = (tables: AskedTables): Sql => sql`
    SELECT logged.partition_id AS partition_id, max(written) AS last FROM (
      SELECT ${tables.column("partition_id")}, toInt64OrZero(splitByChar('_', part_name)[2]) AS block, event_time_microseconds AS written
      FROM ${logs.rows("part", wroteRows(tables))}
    ) AS logged ASOF LEFT JOIN (
      SELECT ${tables.column("partition_id")}, min_block_number AS first_held, max_block_number + 1 AS past_held
      FROM system.parts WHERE ${tables.have} AND active AND rows > 0
    ) AS held ON logged.partition_id = held.partition_id AND logged.block >= held.first_held
    WHERE block >= ifNull(past_held, 0)
    GROUP BY partition_id`;
  return selectVanished(search, "Parts that are gone", each);
}

/** A merged part's name takes in the blocks between its sources, so only the merge's own row shows one that was dropped. */
export function readSkippedBlocks(search: PartSearch): Promise<Observed<Vanished[]>> {
  const { logs } = search;
  const rows = (where: Sql): Sql => logs.rowsWithRepeats("part", where, ["hostname", "path_on_disk"]);
  // Each shard numbers its own blocks. An archive that does not say where a part lay cannot tell them apart.
  const folder = sql`extract(${logs.optional("path_on_disk")}, '^(.*/)[^/]+/$')`;
  const place = logs.gathered ? sql`concat(${logs.optional("hostname")}, ${folder})` : sql`materialize('this node')`;
  const merged = sql`event_type = 'MergeParts' AND error = 0`;
  const blocks = (field: number): Sql =>
    sql`arraySort(arrayMap(name -> toInt64OrZero(splitByChar('_', name)[${field}]), merged_from))`;
  const each = (tables: AskedTables): Sql => sql`
    SELECT logged.partition_id AS partition_id, max(written) AS last FROM (
      SELECT ${place} AS place, ${tables.column("partition_id")}, toInt64OrZero(splitByChar('_', part_name)[2]) AS block,
        event_time_microseconds AS written
      FROM ${rows(wroteRows(tables))}
    ) AS logged ASOF JOIN (
      SELECT place, partition_id, edges.1 + 1 AS first_skipped, edges.2 AS past_skipped FROM (
        SELECT ${place} AS place, ${tables.column("partition_id")},
          arrayJoin(arrayZip(arrayPopBack(${blocks(3)}), arrayPopFront(${blocks(2)}))) AS edges
        FROM ${rows(sql`${tables.logged} AND ${merged}`)}
      )
      WHERE first_skipped < past_skipped AND place != ''
    ) AS skipped ON logged.place = skipped.place AND logged.partition_id = skipped.partition_id AND logged.block >= skipped.first_skipped
    WHERE block < past_skipped
    GROUP BY partition_id`;
  return selectVanished(search, "Parts that merges passed over", each);
}
