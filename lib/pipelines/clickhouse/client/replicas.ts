import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import type { UnloggedParts } from "@/lib/model/facts/ledger";
import type { ReplicaState, TableName } from "@/lib/model/facts/table";
import { evidenceOf, observed, type Observed } from "@/lib/model/observed";
import { ANY_TIME, AskedTables, ofTable } from "./asked-tables";
import type { PartSearch } from "./logs";
import { NODE_NAME, utc, type Session } from "./session";
import { sql, type Sql } from "./sql";
import { MADE_A_PART } from "./system-logs";

// ClickHouse flushes its logs every 7.5 s by default.
const FLUSHED_WITHIN_MS = 10_000;

/** By node, for a replicated table. Nodes with the same path, or with none, hold the same rows. Null for any other table. */
export type ReplicaPaths = Map<string, string> | null;

/** The same text for nodes that hold the same rows. */
export function shardOf(paths: ReplicaPaths, node: Sql): Sql {
  if (paths === null) return node;
  const shards = [...new Set(paths.values())];
  if (shards.length <= 1) return sql`''`;
  return sql`transform(${node}, [${[...paths.keys()]}], [${[...paths.values()].map((path) => `shard ${shards.indexOf(path) + 1}`)}], '')`;
}

export function readReplicas(session: Session, storage: TableName): Promise<Observed<ReplicaState[]>> {
  const each = (tables: AskedTables): Sql => sql`
    SELECT ${tables.marked(NODE_NAME)} AS node, zookeeper_path, total_replicas, is_readonly, inserts_in_queue, absolute_delay, lost_part_count,
      queue_size - inserts_in_queue - merges_in_queue - part_mutations_in_queue AS other_in_queue
    FROM system.replicas WHERE ${tables.have}`;
  const query = ofTable({ storage, period: ANY_TIME }, "node", (tables) => session.byNode(each(tables)));
  return session.selectEach({ title: "Replicas", ...query, cells: HOLDS_NO_CONTENT, live: true }, (row) => ({
    node: row.text("node"),
    path: row.text("zookeeper_path"),
    totalReplicas: row.number("total_replicas"),
    behind: ["is_readonly", "inserts_in_queue", "absolute_delay"].some((column) => row.number(column) > 0),
    readOnly: row.number("is_readonly") > 0,
    partsToFetch: row.number("inserts_in_queue"),
    changesToApply: row.number("other_in_queue"),
    delayMs: row.number("absolute_delay") * 1000,
    lostParts: row.number("lost_part_count"),
  }));
}

// A part's name is its partition, its first and last block, its level and perhaps a mutation. All but the last block
// identify it, and a bitmap holds millions of first blocks.
const NAME_FIELDS = sql`
  splitByChar('_', part_name) AS fields, toUInt64OrZero(fields[2]) AS first_block,
  arrayStringConcat(arraySlice(fields, 4), '_') AS level`;

/** A part that one replica downloaded and no replica logged as made came from one whose logs are gone. */
export async function readDownloadsOfUnknownOrigin(
  { session, logs, storage, period }: PartSearch,
  paths: ReplicaPaths,
): Promise<Observed<UnloggedParts>> {
  const downloaded = ({ logged }: AskedTables): Sql => sql`event_type = 'DownloadPart' AND ${logged}`;
  const made = ({ have }: AskedTables): Sql => sql`${have} AND rows > 0 AND ${MADE_A_PART}`;
  // Each shard numbers its own blocks. An archive need not say whose a row is, so there the size tells them apart.
  const shard = logs.gathered ? sql`toString(size_in_bytes)` : shardOf(paths, NODE_NAME);
  const blocks = (tables: AskedTables): Sql => sql`
    WITH ${NAME_FIELDS}
    SELECT ${shard} AS shard, ${tables.column("partition_id")}, level, groupBitmapStateIf(first_block, ${downloaded(tables)}) AS fetched,
      groupBitmapStateIf(first_block, event_type != 'DownloadPart') AS made
    FROM ${logs.rowsWithRepeats("part", made(tables))}
    GROUP BY shard, partition_id, level`;
  const sqlOf = (tables: AskedTables): Sql => sql`
    SELECT partition_id, level, max(bitmapMax(unmade)) AS newest_first_block FROM (
      SELECT partition_id, level, bitmapAndnot(groupBitmapOrState(fetched), groupBitmapOrState(made)) AS unmade
      FROM ${logs.across(blocks(tables))}
      GROUP BY shard, partition_id, level HAVING bitmapCardinality(unmade) > 0
    ) GROUP BY partition_id, level ORDER BY partition_id, level`;
  const query = ofTable({ storage, period }, "partition_id", sqlOf);
  const unmade = await session.selectEach({ title: "Downloads of unknown origin", ...query }, (row) =>
    ["partition_id", "newest_first_block", "level"].map((column) => row.text(column)).join("_"),
  );
  if (!unmade.ok) return unmade;
  if (unmade.value.length === 0) return observed({ lastMs: null, mayAwaitFlush: false }, unmade.evidence);

  const table = new AskedTables([{ storage, period }]);
  const each = sql`
    WITH ${NAME_FIELDS}
    SELECT part_name AS part, concat(partition_id, '_', toString(first_block), '_', level) AS part_key, event_time_microseconds AS fetched
    FROM ${logs.rowsWithRepeats("part", sql`${made(table)} AND ${downloaded(table)}`)}`;
  const when = sql`
    SELECT part, ${utc(sql`min(fetched)`)} AS first_downloaded_utc FROM ${logs.across(each)}
    WHERE part_key IN (${unmade.value})
    GROUP BY part ORDER BY first_downloaded_utc DESC, part LIMIT 100`;
  const last = await session.select({ title: "Downloads of unknown origin, by time", sql: when }, ([row]) => {
    const lastMs = row?.ms("first_downloaded_utc") ?? period.untilMs;
    return { lastMs, mayAwaitFlush: lastMs > period.untilMs - FLUSHED_WITHIN_MS };
  });
  return { ...last, evidence: evidenceOf(last, unmade) };
}
