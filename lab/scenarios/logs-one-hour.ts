import assert from "node:assert/strict";
import { archiveLogs } from "../harness/archive";
import { expectation } from "../harness/expectation";
import { loggedInserts, tokenOf } from "../harness/insert-log";
import { refuseOneBatch } from "../harness/refused-batch";
import { bothWays } from "../harness/safeguard-cases";
import type { Bench, Scenario, Staged } from "../harness/scenario";
import { confirmFates, observeFates, reclassify } from "../harness/truth";
import { warmUpLogs } from "../services/clickhouse";

const LOGS = ["query_log", "part_log"];
const AGE_MS = 90 * 60_000;

/**
 * Leaves the logs as an hour's TTL leaves them once the time since `sinceMs` is over an hour ago. It deletes at merges
 * and in no order, so an older row is still there, and the oldest row says nothing of how far back a log is whole.
 */
async function ageLogs({ lab, onCleanup }: Bench, sinceMs: number): Promise<void> {
  const older = "event_time - 7200 AS event_time, event_time_microseconds - 7200 AS event_time_microseconds";
  for (const node of lab.nodes) {
    await node.flushLogs();
    for (const log of LOGS) {
      const alter = (change: string): Promise<string> =>
        node.run(`ALTER TABLE system.${log} ${change} SETTINGS mutations_sync = 1, materialize_ttl_after_modify = 0`);
      await node.run(`SYSTEM STOP TTL MERGES system.${log}`);
      await alter(`DELETE WHERE event_time >= ${Math.floor(sinceMs / 1000)}`);
      await node.run(`INSERT INTO system.${log} SELECT * REPLACE (${older}) FROM system.${log} LIMIT 1`);
      await alter("MODIFY TTL event_time + INTERVAL 1 HOUR");
      onCleanup(async () => {
        await alter("REMOVE TTL");
        await alter(`DELETE WHERE event_time < ${Math.floor((sinceMs - AGE_MS) / 1000)}`);
        await node.run(`SYSTEM START TTL MERGES system.${log}`);
      });
    }
    await warmUpLogs(node);
  }
}

async function dropLongAgo(bench: Bench, logs?: Record<string, string>): Promise<Staged> {
  const startedMs = Date.now();
  const pipeline = await bench.pipeline({ connector: { "errors.tolerance": "all" }, recordsAgeMs: AGE_MS });
  const { window, batch } = await refuseOneBatch(pipeline);
  const fates = await observeFates(pipeline, window);
  confirmFates(fates, { lost: batch });
  await ageLogs(bench, startedMs);
  assert.deepEqual(await loggedInserts(pipeline, tokenOf(pipeline, batch)), []);

  if (logs) {
    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      stages: { insert: "failing" },
    });
    return { pipeline, window, cases: bothWays(expected, expected, { logs }) };
  }
  const findings = [{ stage: "insert", rule: "insert.log-horizon", phrases: ["materialized view"] }];
  const withIds = expectation(pipeline, fates, { outcome: "rows-missing", blamed: "connector", findings });
  const undecided = reclassify(fates, pipeline.produced, "unknown");
  const withoutIds = expectation(pipeline, undecided, { outcome: "cannot-tell", blamed: null, findings });
  return { pipeline, window, cases: bothWays(withIds, withoutIds) };
}

export const logsOneHour: Scenario = {
  name: "logs-one-hour",
  summary: "silent-drop, 90 minutes ago, on a server that keeps its logs for an hour",
  exclusive: true,
  stage: (bench) => dropLongAgo(bench),
};

export const logsOneHourArchived: Scenario = {
  name: "logs-one-hour-archived",
  summary: "The same, where materialized views have copied the logs",
  exclusive: true,
  stage: async (bench) => dropLongAgo(bench, await archiveLogs(bench, "view")),
};
