import { randomBytes } from "node:crypto";
import { systemLogs } from "../services/clickhouse-config";
import { warmUpLogs } from "../services/clickhouse";
import { isWholeServer } from "../versions";
import type { Bench } from "./scenario";

const KEYS: Record<string, string> = {
  query_log: "query",
  part_log: "part",
  query_views_log: "views",
  asynchronous_insert_log: "async",
};

/** Copies each system log from now on with a materialized view, which in the manual writes to a table. Returns the connection's `logs`. */
export async function archiveLogs(
  { lab, onCleanup }: Bench,
  heldBy: "table" | "view" = "table",
): Promise<Record<string, string>> {
  const database = `archive_${randomBytes(3).toString("hex")}`;
  for (const node of lab.nodes) {
    await node.run(`CREATE DATABASE ${database}`);
    onCleanup(() => node.run(`DROP DATABASE ${database} SYNC`));
    for (const log of systemLogs()) {
      const engine = isWholeServer() ? `ReplicatedMergeTree('/${database}/${log}', '{replica}')` : "MergeTree";
      const [archive, rows] = [`${database}.${log}`, `AS SELECT * FROM system.${log}`];
      const storage = `ENGINE = ${engine} PARTITION BY event_date ORDER BY event_time`;
      if (heldBy === "table") await node.run(`CREATE TABLE ${archive} ${storage} EMPTY ${rows}`);
      const view = heldBy === "table" ? `${archive}_view TO ${archive}` : `${archive} ${storage}`;
      await node.run(`CREATE MATERIALIZED VIEW ${view} ${rows}`);
    }
    await warmUpLogs(node);
  }
  return Object.fromEntries(systemLogs().map((log) => [KEYS[log] ?? log, `${database}.${log}`]));
}
