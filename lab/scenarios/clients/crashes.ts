import { PLAIN_TABLE, PlainConsumer } from "../../programs/plain-consumer";
import type { ConsumerSettings } from "../../programs/settings";
import { batchOf, offsetRangeOf } from "../../harness/batches";
import { expectation } from "../../harness/expectation";
import { bystanders, orders, PARTITIONS } from "../../harness/orders";
import type { Pipeline, Produced } from "../../harness/pipeline";
import type { Bench, Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { waitFor } from "../../wait";

const BY_ID = { identity: true, groupOnly: true };

/** A consumer that commits first has not always written what it has committed. */
async function untilWritten(pipeline: Pipeline, records: Produced[]): Promise<void> {
  const sql = `SELECT DISTINCT id FROM ${pipeline.qualifiedTable} WHERE id IN (${records.map(({ id }) => id).join()})`;
  await waitFor("the rows", async () => (await pipeline.lab.clickhouse.rows(sql)).length === records.length);
}

/** The consumer is killed between the two steps of one batch, is started again, and catches up. */
async function crashOnce(bench: Bench, order: ConsumerSettings["order"]) {
  const pipeline = await bench.pipeline({ noConnector: true, engine: PLAIN_TABLE });
  const consumer = new PlainConsumer(pipeline, order);
  bench.onCleanup(() => consumer.stop());
  const doomed = batchOf(5);
  await consumer.start(doomed[0]?.id);
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    await pipeline.deliver(bystanders());
    await untilWritten(pipeline, pipeline.produced);
    batch = await pipeline.produce(doomed);
    await consumer.untilDead();
  });
  await consumer.start();
  await untilWritten(pipeline, await pipeline.deliver(orders(2 * PARTITIONS)));
  return { pipeline, window, batch, fates: await observeFates(pipeline, window) };
}

export const autoCommitLoss: Scenario = {
  name: "auto-commit-loss",
  summary: "A plain consumer commits a batch and is killed before it writes it",
  async stage(bench) {
    const { pipeline, window, batch, fates } = await crashOnce(bench, "commit-first");
    confirmFates(fates, { lost: batch });
    const phrases = [offsetRangeOf(batch), "no lag", "commits before it writes"];
    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "consumer",
      stages: { offsets: "ok", insert: "skipped", partition: "ok" },
      findings: [{ stage: "consumer", rule: "consumer.dropped", phrases }],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: BY_ID, expected }] };
  },
};

export const manualCommitDuplicates: Scenario = {
  name: "manual-commit-duplicates",
  summary: "A plain consumer writes a batch and is killed before it commits it",
  async stage(bench) {
    const { pipeline, window, batch, fates } = await crashOnce(bench, "write-first");
    confirmFates(fates, {}, batch.length);
    const expected = expectation(pipeline, fates, {
      outcome: "rows-wrong",
      blamed: "consumer",
      stages: { offsets: "ok", insert: "skipped" },
      findings: [
        { stage: "consumer", rule: "consumer.repeated", phrases: [offsetRangeOf(batch), "before it commits"] },
      ],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: BY_ID, expected }] };
  },
};
