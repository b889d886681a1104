import assert from "node:assert/strict";
import { ConnectRest } from "../clients/connect";
import { DAY_MS, orders, PARTITIONS } from "../harness/orders";
import { allClear, bothWays } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";
import { startConnect } from "../services/connect";
import { killService } from "../services/processes";
import { waitFor } from "../wait";

export const uncommitted: Scenario = {
  name: "uncommitted",
  summary: "The rows are written, and the worker's next commit is not due yet",
  async stage(bench) {
    const { connect, clickhouse, endpoints } = bench.lab;
    const pipeline = await bench.pipeline();
    const { topic, connector } = pipeline.names;

    // The commit interval belongs to the worker, so the connector moves to one of its own, and keeps its group.
    const worker = { service: `connect-${topic}`, group: `${topic}-workers`, commitIntervalMs: DAY_MS };
    bench.onCleanup(() => killService(worker.service));
    const { url } = await startConnect(endpoints.kafka.brokers.join(), endpoints.connect.sinkPlugin, undefined, worker);

    const window = await pipeline.window(async () => {
      const config = await connect.request<Record<string, string>>("GET", `/connectors/${connector}/config`);
      assert.ok(config, `Connect has no config for ${connector}.`);
      await connect.remove(connector);
      const patient = new ConnectRest(url);
      await patient.configure(connector, config);
      await waitFor(
        "the moved task to run",
        async () => (await patient.status(connector))?.tasks[0]?.state === "RUNNING",
      );
      await pipeline.produce(orders(2 * PARTITIONS));
      await waitFor("the rows", async () => {
        const rows = await clickhouse.rows(`SELECT id FROM ${pipeline.qualifiedTable}`);
        return rows.length >= pipeline.produced.length;
      });
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    const committed = await pipeline.committedOffsets();
    const ahead = fates.every(({ record }) => record.offset >= (committed.get(record.partition) ?? 0n));
    assert.ok(ahead, "The worker has committed records of the window.");

    const expected = allClear(pipeline, fates);
    const variant = { connectUrl: url, limits: { stalledAfter: "1s" } };
    return { pipeline, window, cases: bothWays(expected, expected, variant) };
  },
};
