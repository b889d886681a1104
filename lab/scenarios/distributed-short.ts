import assert from "node:assert/strict";
import { batchOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { orders, PARTITIONS } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { absentAs } from "../harness/relabel";
import type { Scenario } from "../harness/scenario";
import { insertThrough } from "../harness/sink-control";
import { observeFates } from "../harness/truth";
import { shardedCluster } from "../services/clickhouse-config";

export const distributedShort: Scenario = {
  name: "distributed-short",
  summary: "A Distributed table accepts a batch of 6, and the other shard's half stays in its queue",
  async stage(bench) {
    const { clickhouse, nodes } = bench.lab;
    const pipeline = await bench.pipeline({ sharded: true });
    const { database, table: local } = pipeline.names;
    const table = `${local}_all`;
    const distributed = `${database}.${table}`;
    for (const node of nodes) {
      await node.run(`CREATE TABLE ${distributed} AS ${pipeline.qualifiedTable}
        ENGINE = Distributed('${shardedCluster()}', '${database}', '${local}', id)`);
    }
    await insertThrough(pipeline, table);

    let queued: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(2 * PARTITIONS));
      await clickhouse.run(`SYSTEM FLUSH DISTRIBUTED ${distributed}`);
      await clickhouse.run(`SYSTEM STOP DISTRIBUTED SENDS ${distributed}`);
      bench.onCleanup(() => clickhouse.run(`SYSTEM START DISTRIBUTED SENDS ${distributed}`));
      // Even ids belong to the node that the sink writes to, which stores them at once.
      queued = (await pipeline.deliver(batchOf(6))).filter(({ id }) => BigInt(id) % 2n === 1n);
    });
    const queue = await clickhouse.rows(
      "SELECT is_blocked, data_files FROM system.distribution_queue WHERE table = {table:String} AND data_files > 0",
      { table },
    );
    assert.deepEqual(queue, [{ is_blocked: 1, data_files: "1" }]);
    const fates = absentAs("pending", queued, await observeFates(pipeline, window));

    const expected = expectation(pipeline, fates, {
      outcome: "delayed",
      blamed: null,
      findings: [{ stage: "insert", rule: "insert.queued", phrases: ["queued", "do not replay"] }],
    });
    return {
      pipeline,
      window,
      cases: [
        { name: "identity", variant: { identity: true }, table, expected },
        { name: "local-table", variant: { identity: true }, expected },
      ],
    };
  },
};
