import assert from "node:assert/strict";
import { loggedInserts, tokenOf } from "../harness/insert-log";
import { batchOfThree, bystanders, DAY_MS, orders, PARTITIONS } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { blindInsert, bothWays } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates } from "../harness/truth";
import { CLICKHOUSE_SERVICES, setLogFlushInterval, startNode, stopNode } from "../services/clickhouse";
import { LOG_FLUSH_MS } from "../services/clickhouse-config";
import { killService } from "../services/processes";

export const serverKilled: Scenario = {
  name: "server-killed",
  summary: "ClickHouse is killed after an insert: the part survives, and its log rows do not",
  exclusive: true,
  async stage(bench) {
    const { clickhouse } = bench.lab;
    const [service = ""] = CLICKHOUSE_SERVICES;
    let whole = true;
    const restart = async (end: (service: string) => Promise<void>, flushMs: number): Promise<void> => {
      whole = false;
      await end(service);
      setLogFlushInterval(service, flushMs);
      await startNode(service, clickhouse);
      whole = flushMs === LOG_FLUSH_MS;
    };
    bench.onCleanup(async () => {
      if (!whole) await restart(stopNode, LOG_FLUSH_MS);
    });

    const pipeline = await bench.pipeline();
    let hidden: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(bystanders());
      // With flushes far apart, the kill does not have to win a race against the next one.
      await whileStopped(pipeline, () => restart(stopNode, DAY_MS));
      hidden = await pipeline.deliver(batchOfThree());
      await whileStopped(pipeline, () => restart(killService, LOG_FLUSH_MS));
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
