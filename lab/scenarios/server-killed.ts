import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { loggedInserts, tokenOf } from "../harness/insert-log";
import { batchOfThree, bystanders, DAY_MS, orders, PARTITIONS } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { blindInsert, bothWays } from "../harness/safeguard-cases";
import type { Bench, Scenario } from "../harness/scenario";
import { redeliver, whileStopped } from "../harness/sink-control";
import { NO_DEDUPLICATION } from "../harness/table-options";
import { confirmFates, observeFates, type Fate } from "../harness/truth";
import { CLICKHOUSE_SERVICES, setLogFlushInterval, startNode, stopNode } from "../services/clickhouse";
import { LOG_FLUSH_MS } from "../services/clickhouse-config";
import { killService } from "../services/processes";

/** Delivers a batch, and kills the server before it has logged that. */
async function deliverAndKill(bench: Bench, pipeline: Pipeline): Promise<Produced[]> {
  const [service = ""] = CLICKHOUSE_SERVICES;
  let whole = true;
  const restart = async (end: (service: string) => Promise<void>, flushMs: number): Promise<void> => {
    whole = false;
    await end(service);
    setLogFlushInterval(service, flushMs);
    await startNode(service, bench.lab.clickhouse);
    whole = flushMs === LOG_FLUSH_MS;
  };
  bench.onCleanup(async () => {
    if (!whole) await restart(stopNode, LOG_FLUSH_MS);
  });
  // With flushes far apart, the kill does not have to win a race against the next one.
  await whileStopped(pipeline, () => restart(stopNode, DAY_MS));
  const hidden = await pipeline.deliver(batchOfThree());
  await whileStopped(pipeline, () => restart(killService, LOG_FLUSH_MS));
  return hidden;
}

export const serverKilled: Scenario = {
  name: "server-killed",
  summary: "ClickHouse is killed after an insert: the part survives, and its log rows do not",
  exclusive: true,
  async stage(bench) {
    const { clickhouse } = bench.lab;
    const pipeline = await bench.pipeline();
    let hidden: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(bystanders());
      hidden = await deliverAndKill(bench, pipeline);
      await pipeline.deliver(orders(PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    assert.deepEqual(await loggedInserts(pipeline, tokenOf(pipeline, hidden)), []);
    const [logged] = await clickhouse.rows<{ total: string }>(
      "SELECT sum(rows) AS total FROM system.part_log WHERE event_type = 'NewPart' AND table = {table:String}",
      { table: pipeline.names.table },
    );
    assert.equal(Number(logged?.total), pipeline.produced.length - hidden.length, "part_log kept the last part.");

    const finding = { rule: "insert.logs-incomplete", phrases: ["killed", "restarted"] };
    const cases = bothWays(blindInsert(pipeline, fates, finding), blindInsert(pipeline, fates, finding, hidden));
    return { pipeline, window, cases };
  },
};

export const serverKilledRetried: Scenario = {
  name: "server-killed-retried",
  summary: "ClickHouse is killed before it logs an insert, and the batch is written again",
  exclusive: true,
  async stage(bench) {
    // One event time, so that all parts are of one partition even at midnight.
    const startedMs = Date.now();
    const pipeline = await bench.pipeline({ eventTime: () => startedMs, engine: NO_DEDUPLICATION });
    let batch: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(bystanders());
      batch = await redeliver(pipeline, await deliverAndKill(bench, pipeline));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {}, 3);
    assert.equal((await loggedInserts(pipeline, tokenOf(pipeline, batch))).length, 1);

    // The unlogged part may hold any record that came before it.
    const open = fates.map((fate): Fate => ({ ...fate, bucket: "unknown", rows: [] }));
    const byLogs = expectation(pipeline, open, { outcome: "cannot-tell", blamed: null });
    return { pipeline, window, cases: [{ name: "no-identity", variant: { identity: false }, expected: byLogs }] };
  },
};
