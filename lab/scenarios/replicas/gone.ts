import { archiveLogs } from "../../harness/archive";
import { batchOf, offsetRangeOf } from "../../harness/batches";
import { expectation } from "../../harness/expectation";
import { bystanders, orders, PARTITIONS } from "../../harness/orders";
import type { Pipeline, Produced, TimeWindow } from "../../harness/pipeline";
import { refuseOneBatch } from "../../harness/refused-batch";
import { replicaState, retireSecondNode, secondNode, stopFetches, stopSecondNode } from "../../harness/replicas";
import { blindInsert, bothWays } from "../../harness/safeguard-cases";
import type { Bench, Scenario } from "../../harness/scenario";
import { whileStopped } from "../../harness/sink-control";
import { confirmFates, observeFates, reclassify } from "../../harness/truth";
import { waitFor } from "../../wait";

/** One batch of the window goes to the second replica, and the rest to the first. */
async function writeOnSecond(
  bench: Bench,
  { fetched }: { fetched: boolean },
): Promise<{ pipeline: Pipeline; window: TimeWindow; batch: Produced[] }> {
  const pipeline = await bench.pipeline();
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    await pipeline.deliver(bystanders());
    await whileStopped(pipeline, () => pipeline.configureConnector({ sinkUrl: secondNode(bench.lab).url }));
    if (!fetched) await stopFetches(bench, pipeline, bench.lab.clickhouse);
    batch = await pipeline.deliver(batchOf(10));
    await whileStopped(pipeline, () => pipeline.configureConnector());
    await pipeline.deliver(orders(PARTITIONS));
  });
  return { pipeline, window, batch };
}

export const replicaRetired: Scenario = {
  name: "replica-retired",
  summary: "A replica that took 10 records is retired, with its logs, after the other has fetched them",
  wholeServer: true,
  exclusive: true,
  async stage(bench) {
    const { pipeline, window, batch } = await writeOnSecond(bench, { fetched: true });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    await retireSecondNode(bench, pipeline);

    const finding = { rule: "insert.logs-incomplete", phrases: ["retired"] };
    const cases = bothWays(blindInsert(pipeline, fates, finding), blindInsert(pipeline, fates, finding, batch));
    return { pipeline, window, cases };
  },
};

export const replicaRetiredArchived: Scenario = {
  name: "replica-retired-archived",
  summary: "silent-drop on a replica that is then retired, with views that copied its logs into replicated tables",
  wholeServer: true,
  exclusive: true,
  async stage(bench) {
    const { clickhouse } = bench.lab;
    const logs = await archiveLogs(bench);
    const sinkUrl = secondNode(bench.lab).url;
    const pipeline = await bench.pipeline({ sinkUrl, connector: { "errors.tolerance": "all" } });
    const { window, batch } = await refuseOneBatch(pipeline);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost: batch });
    await whileStopped(pipeline, () => pipeline.configureConnector({ sinkUrl: clickhouse.url }));
    await secondNode(bench.lab).flushLogs();
    for (const archive of Object.values(logs))
      await bench.lab.clickhouse.run(`SYSTEM SYNC REPLICA ${archive} LIGHTWEIGHT`);
    await retireSecondNode(bench, pipeline);

    const expected = expectation(pipeline, fates, { outcome: "rows-missing", blamed: "connector" });
    return { pipeline, window, cases: bothWays(expected, expected, { logs }) };
  },
};

export const replicaDead: Scenario = {
  name: "replica-dead",
  summary: "A replica dies with the only copy of 10 rows, and may yet come back",
  wholeServer: true,
  exclusive: true,
  async stage(bench) {
    const { pipeline, window, batch } = await writeOnSecond(bench, { fetched: false });
    const fates = await observeFates(pipeline, window, [bench.lab.clickhouse]);
    confirmFates(fates, { lost: batch });
    await stopSecondNode(bench);

    const finding = { rule: "insert.nodes-missing", phrases: ["Bring the node back"] };
    return { pipeline, window, cases: bothWays(blindInsert(pipeline, fates, finding, batch)) };
  },
};

export const replicaDeadDropped: Scenario = {
  name: "replica-dead-dropped",
  summary: "A replica dies with the only copy of 10 rows and is dropped, so the other gives the part up",
  wholeServer: true,
  exclusive: true,
  async stage(bench) {
    const { clickhouse } = bench.lab;
    const { pipeline, window, batch } = await writeOnSecond(bench, { fetched: false });
    await retireSecondNode(bench, pipeline);
    await clickhouse.run(`SYSTEM START FETCHES ${pipeline.qualifiedTable}`);
    await waitFor(
      "the part to be given up",
      async () => (await replicaState(pipeline, clickhouse, "lost_part_count")) > 0,
    );
    const fates = await observeFates(pipeline, window, [clickhouse]);
    confirmFates(fates, { lost: batch });

    const withIds = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "partition",
      findings: [
        { stage: "partition", rule: "partition.part-lost", phrases: ["no replica has", offsetRangeOf(batch)] },
      ],
    });
    // Nothing says which of the rows that were logged as written the part held.
    const undecided = reclassify(fates, pipeline.produced, "unknown");
    const withoutIds = expectation(pipeline, undecided, {
      outcome: "cannot-tell",
      blamed: null,
      findings: [{ stage: "partition", rule: "partition.undecided", phrases: ["no replica has"] }],
    });
    return { pipeline, window, cases: bothWays(withIds, withoutIds) };
  },
};
