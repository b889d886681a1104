import { showing } from "@/lib/core/masking/cells";
import type { Removal, TableName } from "@/lib/model/facts/table";
import type { Observed } from "@/lib/model/observed";
import { withLogs } from "./logs";
import { shardOf, type ReplicaPaths } from "./replicas";
import { NODE_NAME, utc, type Row, type Session } from "./session";
import { instant, NOTHING, sql } from "./sql";
import { loggedSince, optionalColumn, partsOf, second, type Period } from "./system-logs";

// Rows that ClickHouse lost with their part. No statement took them, so query_log has nothing.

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
  const shard = shardOf(paths, NODE_NAME);
  // 23.8 does not say when the part was written.
  const detached = sql`
    SELECT ${shard} AS shard, ifNull(partition_id, '') AS partition, ifNull(reason, '') AS why, substring(name, length(why) + 2) AS part,
      min_block_number AS first_block, max_block_number AS last_block,
      toUnixTimestamp(ifNull(toDateTimeOrNull(${optionalColumn("modification_time")}), ${second(period.untilMs)})) AS written
    FROM system.detached_parts
    WHERE ${partsOf(storage)} AND match(why, ${paths ? "^(broken|unexpected)" : "^broken"})`;
  const active = sql`
    SELECT ${shard} AS shard, partition_id AS partition, min_block_number, max_block_number
    FROM system.parts WHERE ${partsOf(storage)} AND active AND rows > 0`;
  const heldElsewhere = sql`
    LEFT JOIN (
      SELECT shard, partition, groupArray((min_block_number, max_block_number)) AS held
      FROM ${session.onEveryNode(active)}
      GROUP BY shard, partition
    ) AS active_parts USING (shard, partition)`;
  const query = sql`
    SELECT partition AS partition_id, part, max(why) AS reason, ${utc(sql`toDateTime(max(written))`)} AS seen_utc
    FROM (
      SELECT * FROM ${session.onEveryNode(detached)}
    ) AS detached_parts ${paths ? heldElsewhere : NOTHING}
    WHERE written >= toUnixTimestamp(${second(period.sinceMs)})
      ${paths ? sql`AND NOT arrayExists(blocks -> blocks.1 <= first_block AND last_block <= blocks.2, held)` : NOTHING}
    GROUP BY partition, part ORDER BY seen_utc DESC, part`;
  return session.select({ title: "Detached parts", sql: query, cells: showing("reason"), live: true }, (rows) =>
    rows.map((row) => lossIn(session, row, (part) => `the part ${part}, which was detached as ${row.text("reason")}`)),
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
    return session.select({ title: "Lost parts", sql: query, live: true }, (rows) =>
      rows.map((row) => lossIn(session, row, (part) => `the part ${part}, which no replica has any more`)),
    );
  });
}
