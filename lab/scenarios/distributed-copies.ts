import { batchOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { orderColumns, orders, PARTITIONS } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { secondNode } from "../harness/replicas";
import type { Scenario } from "../harness/scenario";
import { insertThrough } from "../harness/sink-control";
import { NO_DEDUPLICATION } from "../harness/table-options";
import { confirmFates, observeFates, reclassify } from "../harness/truth";
import { COPYING_CLUSTER } from "../services/clickhouse-config";

export const distributedCopies: Scenario = {
  name: "distributed-copies",
  summary: "A Distributed table writes each row to two plain tables, and the second copy of 6 stays in its queue",
  async stage(bench) {
    const { clickhouse } = bench.lab;
    const pipeline = await bench.pipeline({ sharded: true });
    const { database, table: local } = pipeline.names;
    const distributed = `${database}.${local}_all`;
    await pipeline.onEveryNode(
      `CREATE OR REPLACE TABLE ${pipeline.qualifiedTable} (${orderColumns("UTC")}) ${NO_DEDUPLICATION}`,
    );
    await pipeline.onEveryNode(`CREATE TABLE ${distributed} AS ${pipeline.qualifiedTable}
      ENGINE = Distributed('${COPYING_CLUSTER}', '${database}', '${local}')`);
    await insertThrough(pipeline, `${local}_all`);

    let queued: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(2 * PARTITIONS));
      await clickhouse.run(`SYSTEM FLUSH DISTRIBUTED ${distributed}`);
      await clickhouse.run(`SYSTEM STOP DISTRIBUTED SENDS ${distributed}`);
      bench.onCleanup(() => clickhouse.run(`SYSTEM START DISTRIBUTED SENDS ${distributed}`));
      queued = await pipeline.deliver(batchOf(6));
    });
    const fates = await observeFates(pipeline, window, [clickhouse]);
    confirmFates(fates, {});
    confirmFates(await observeFates(pipeline, window, [secondNode(bench.lab)]), { lost: queued });

    const verdict = { outcome: "cannot-tell", blamed: null } as const;
    const findings = [{ stage: "partition", rule: "partition.replicas-differ", phrases: ["6 ids"] }];
    const expected = expectation(pipeline, reclassify(fates, queued, "unknown"), { ...verdict, findings });
    const withoutIds = expectation(pipeline, reclassify(fates, pipeline.produced, "unknown"), verdict);
    return {
      pipeline,
      window,
      cases: [
        { name: "identity", variant: { identity: true }, expected },
        { name: "large-window", variant: { identity: true, limits: { fullCheckRecords: 5 } }, expected },
        { name: "no-identity", variant: { identity: false }, expected: withoutIds },
      ],
    };
  },
};
