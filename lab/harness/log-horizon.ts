import { warmUpLogs } from "../services/clickhouse";
import { systemLogs } from "../services/clickhouse-config";
import type { Lab } from "./connections";

/** The instant from which query_log and part_log both have rows, on every node. */
export async function logHorizonMs({ clickhouse }: Lab): Promise<number> {
  const oldest = (log: string): string =>
    `SELECT * FROM clusterAllReplicas(default, view(SELECT min(event_time) AS oldest FROM system.${log}))`;
  const [row] = await clickhouse.rows<{ seconds: number }>(
    `SELECT toUnixTimestamp(max(oldest)) AS seconds FROM (${oldest("query_log")} UNION ALL ${oldest("part_log")})`,
  );
  if (!row) throw new Error("ClickHouse gave no log horizon.");
  return row.seconds * 1000;
}

/** Empties the system logs of every node, which blinds every earlier window in the lab. */
export async function truncateLogs({ nodes }: Lab): Promise<void> {
  for (const node of nodes) {
    await node.flushLogs();
    for (const log of systemLogs()) await node.run(`TRUNCATE TABLE system.${log}`);
    await warmUpLogs(node);
  }
}
