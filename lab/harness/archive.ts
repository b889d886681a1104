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

/** Copies each system log from now on with a materialized view, as the manual says. Returns the connection's `logs`. */
export async function archiveLogs({ lab, onCleanup }: Bench): Promise<Record<string, string>> {
  const database = `archive_${randomBytes(3).toString("hex")}`;
  for (const node of lab.nodes) {
    await node.run(`CREATE DATABASE ${database}`);
    onCleanup(() => node.run(`DROP DATABASE ${database} SYNC`));
    for (const log of systemLogs()) {
      const engine = isWholeServer() ? `ReplicatedMergeTree('/${database}/${log}', '{replica}')` : "MergeTree";
      await node.run(`CREATE MATERIALIZED VIEW ${database}.${log} ENGINE = ${engine}
        PARTITION BY event_date ORDER BY event_time AS SELECT * FROM system.${log}`);
    }
    await warmUpLogs(node);
  }
  return Object.fromEntries(systemLogs().map((log) => [KEYS[log] ?? log, `${database}.${log}`]));
}
