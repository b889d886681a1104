import { HOLDS_NO_CONTENT } from "@/lib/core/masking/cells";
import type { TableName } from "@/lib/model/facts/table";
import type { Observed } from "@/lib/model/observed";
import { NODE_NAME, type Session } from "./session";
import { sql } from "./sql";

export interface Cluster {
  name: string;
  nodes: number;
  /** Whether the server that answers knows itself to be one of them. */
  isOwn: boolean;
}

/** The clusters of more than one server, and the one that is named. The largest come first. */
export function readClusters(session: Session, named: string | null): Promise<Observed<Cluster[]>> {
  const query = sql`
    SELECT cluster, uniqExact(host_name, port) AS nodes, max(is_local) AS own FROM system.clusters
    GROUP BY cluster HAVING nodes > 1 OR cluster = ${named ?? ""} ORDER BY nodes DESC, cluster LIMIT 1000`;
  return session.select({ title: "Clusters", sql: query, cells: HOLDS_NO_CONTENT }, (rows) =>
    rows.map((row) => ({ name: row.text("cluster"), nodes: row.number("nodes"), isOwn: row.text("own") === "1" })),
  );
}

/** A cluster that only points at other servers is not chosen: their logs are not this table's. */
export function ownCluster(clusters: Cluster[]): Cluster | null {
  const own = clusters.filter(({ isOwn }) => isOwn);
  // ClickHouse Cloud also has all_groups.default, which takes in the warehouse's other services.
  return own.find(({ name }) => name === "default") ?? own[0] ?? null;
}

/** The shard of each node, if some shard of the cluster has several. Otherwise null. */
export function readSharedShards(session: Session, cluster: string): Promise<Observed<Record<string, string> | null>> {
  const each = sql`
    SELECT ${NODE_NAME} AS node, minIf(shard_num, is_local) AS shard, max(replica_num) AS most_replicas
    FROM system.clusters WHERE cluster = ${cluster}`;
  const query = sql`
    SELECT * FROM ${session.onEveryNode(each)}
    ORDER BY node`;
  return session.select({ title: "Shards", sql: query, cells: HOLDS_NO_CONTENT }, (rows) =>
    rows.some((row) => row.number("most_replicas") > 1)
      ? Object.fromEntries(rows.map((row) => [row.text("node"), row.text("shard")]))
      : null,
  );
}

export function readKeyColumns(session: Session, { database, table }: TableName): Promise<Observed<string[]>> {
  const query = sql`
    SELECT name FROM system.columns WHERE database = ${database} AND table = ${table} AND is_in_sorting_key
    ORDER BY position`;
  return session.select({ title: "Sorting key", sql: query, cells: HOLDS_NO_CONTENT }, (rows) =>
    rows.map((row) => row.text("name")),
  );
}
