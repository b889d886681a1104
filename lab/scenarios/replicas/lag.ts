import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../../harness/batches";
import { expectation } from "../../harness/expectation";
import { insertOutcomes } from "../../harness/insert-log";
import { bystanders, orders, PARTITIONS } from "../../harness/orders";
import type { Produced } from "../../harness/pipeline";
import { replicaState, secondNode, stopFetches } from "../../harness/replicas";
import { allClear } from "../../harness/safeguard-cases";
import { withAndWithoutIdentity, type Scenario } from "../../harness/scenario";
import { rewindTo, whileStopped } from "../../harness/sink-control";
import { confirmFates, observeFates } from "../../harness/truth";
import { waitFor } from "../../wait";

const NOTICEABLE_DELAY_S = 5;

export const replicaLagging: Scenario = {
  name: "replica-lagging",
  summary: "One replica has every row, and the other has fetched none of the window's",
  wholeServer: true,
  async stage(bench) {
    const [pipeline, second] = [await bench.pipeline(), secondNode(bench.lab)];
    const window = await pipeline.window(async () => {
      await stopFetches(bench, pipeline, second);
      await pipeline.deliver(orders(2 * PARTITIONS));
    });
    const fates = await observeFates(pipeline, window, [bench.lab.clickhouse]);
    confirmFates(fates, {});
    confirmFates(await observeFates(pipeline, window, [second]), { lost: fates.map(({ record }) => record) });
    await waitFor(
      "the delay to show",
      async () => (await replicaState(pipeline, second, "absolute_delay")) >= NOTICEABLE_DELAY_S,
    );

    const finding = {
      stage: "partition",
      rule: "partition.replica-behind",
      phrases: ["8 parts to fetch", "do not replay"],
    };
    return { pipeline, window, cases: withAndWithoutIdentity(allClear(pipeline, fates, [finding])) };
  },
};

export const copiesBehindLag: Scenario = {
  name: "copies-behind-lag",
  summary: "Two replicas that do not fetch take overlapping batches, so each has one copy of 10 rows",
  wholeServer: true,
  async stage(bench) {
    const [pipeline, second] = [await bench.pipeline(), secondNode(bench.lab)];
    let twice: Produced[] = [];
    const window = await pipeline.window(async () => {
      for (const node of bench.lab.nodes) await stopFetches(bench, pipeline, node);
      twice = (await pipeline.deliver(batchOf(20))).slice(10);
      await whileStopped(pipeline, async () => {
        await rewindTo(pipeline, twice);
        await pipeline.produce(batchOf(10));
        await pipeline.configureConnector({ sinkUrl: second.url });
      });
      await pipeline.settle();
    });
    const fates = await observeFates(pipeline, window, bench.lab.nodes);
    confirmFates(fates, {}, twice.length);

    const expected = expectation(pipeline, fates, {
      outcome: "rows-wrong",
      blamed: "insert",
      findings: [{ stage: "insert", rule: "insert.rewritten", phrases: ["10 duplicate rows", offsetRangeOf(twice)] }],
    });
    const limits = { fullCheckRecords: 5 };
    const large = { name: "large-window", variant: { identity: true, limits }, expected };
    return { pipeline, window, cases: [...withAndWithoutIdentity(expected), large] };
  },
};

export const replicaDeduplicates: Scenario = {
  name: "replica-deduplicates",
  summary: "A batch is sent again to the other replica, which deduplicates it before it has fetched the first",
  wholeServer: true,
  async stage(bench) {
    // One event time, so that each insert makes one part even at midnight.
    const startedMs = Date.now();
    const [pipeline, second] = [await bench.pipeline({ eventTime: () => startedMs }), secondNode(bench.lab)];
    let batch: Produced[] = [];
    const window = await pipeline.window(async () => {
      await stopFetches(bench, pipeline, second);
      batch = await pipeline.deliver(batchOf(5));
      await whileStopped(pipeline, async () => {
        await rewindTo(pipeline, batch);
        await pipeline.configureConnector({ sinkUrl: second.url });
      });
      await pipeline.deliver(bystanders());
      await second.run(`SYSTEM START FETCHES ${pipeline.qualifiedTable}`);
    });
    assert.deepEqual(await insertOutcomes(pipeline, batch), [
      { exceptionCode: 0, partErrors: [0] },
      { exceptionCode: 0, partErrors: [389] },
    ]);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    const expected = allClear(pipeline, fates, [{ stage: "insert", rule: "insert.deduplicated" }]);
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
