import fs from "node:fs";
import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { bystanders } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { absentAs } from "../harness/relabel";
import { dataFileOf, replicaState } from "../harness/replicas";
import { bothWays } from "../harness/safeguard-cases";
import type { Bench, Scenario, Staged } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates, reclassify } from "../harness/truth";
import { CLICKHOUSE_SERVICES, startNode, stopNode } from "../services/clickhouse";
import { waitFor } from "../wait";

async function losePart(
  bench: Bench,
  sharded: boolean,
  lose: (pipeline: Pipeline, batch: Produced[]) => Promise<void>,
): Promise<Staged> {
  // One event time, so that the batch makes one part even at midnight.
  const startedMs = Date.now();
  const pipeline = await bench.pipeline({ sharded, eventTime: () => startedMs });
  await pipeline.onEveryNode(`SYSTEM STOP MERGES ${pipeline.qualifiedTable}`);
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    await pipeline.deliver(bystanders());
    batch = await pipeline.deliver(batchOf(5));
  });
  confirmFates(await observeFates(pipeline, window), {});
  await lose(pipeline, batch);
  const fates = absentAs("removed", batch, await observeFates(pipeline, window));

  const withIds = expectation(pipeline, fates, {
    outcome: "rows-missing",
    blamed: "partition",
    findings: [{ stage: "partition", rule: "partition.part-lost", phrases: [offsetRangeOf(batch)] }],
  });
  const withoutIds = expectation(pipeline, reclassify(fates, pipeline.produced, "unknown"), {
    outcome: "cannot-tell",
    blamed: null,
    findings: [{ stage: "partition", rule: "partition.undecided", phrases: [/the part `\d+_\d+_\d+_0`/] }],
  });
  return { pipeline, window, cases: bothWays(withIds, withoutIds) };
}

export const partLost: Scenario = {
  name: "part-lost",
  summary: "Every replica loses a part of 5 rows. Its detached copies are then deleted, and merges close the gap",
  wholeServer: true,
  stage: (bench) =>
    losePart(bench, false, async (pipeline, batch) => {
      const { lab, qualifiedTable: table, names } = pipeline;
      for (const node of lab.nodes) fs.rmSync(await dataFileOf(pipeline, node, batch));
      await pipeline.onEveryNode(`CHECK TABLE ${table}`);
      const isGivenUp = async (): Promise<boolean> => {
        // A replica that looked while the other still listed the part looks again only as it restarts.
        await lab.clickhouse.run(`SYSTEM RESTART REPLICA ${table}`);
        return (await replicaState(pipeline, lab.clickhouse, "lost_part_count")) > 0;
      };
      await waitFor("the part to be given up", isGivenUp, { intervalMs: 2000 });
      await pipeline.syncReplicas();
      await pipeline.onEveryNode(`SYSTEM START MERGES ${table}`);
      await lab.clickhouse.run(`OPTIMIZE TABLE ${table} FINAL SETTINGS alter_sync = 2`);
      for (const node of lab.nodes) {
        const sql = "SELECT name FROM system.detached_parts WHERE table = {table:String}";
        for (const { name } of await node.rows<{ name: string }>(sql, { table: names.table })) {
          await node.run(`ALTER TABLE ${table} DROP DETACHED PART '${name}' SETTINGS allow_drop_detached = 1`);
        }
      }
    }),
};

export const partBroken: Scenario = {
  name: "part-broken",
  summary: "A node with the only copy of 5 rows restarts, and detaches their part as broken",
  exclusive: true,
  stage: (bench) =>
    losePart(bench, true, async (pipeline, batch) => {
      const { clickhouse } = bench.lab;
      const [service = ""] = CLICKHOUSE_SERVICES;
      const file = await dataFileOf(pipeline, clickhouse, batch);
      await whileStopped(pipeline, async () => {
        await stopNode(service);
        fs.rmSync(file);
        await startNode(service, clickhouse);
      });
      const detached = "SELECT name FROM system.detached_parts WHERE table = {table:String}";
      await waitFor(
        "the part to be detached",
        async () => (await clickhouse.rows(detached, { table: pipeline.names.table })).length > 0,
      );
    }),
};
