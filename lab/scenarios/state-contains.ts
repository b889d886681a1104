import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { insertOutcomes } from "../harness/insert-log";
import { orders, PARTITIONS } from "../harness/orders";
import type { Pipeline, Produced, TimeWindow } from "../harness/pipeline";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import { limitPolls, whileStopped } from "../harness/sink-control";
import { jamWithParts, unjam } from "../harness/too-many-parts";
import { confirmFates, observeFates, readDeadLetters } from "../harness/truth";

const CONTAINS = /State CONTAINS/;

async function confirmUnfinished({ lab, names }: Pipeline, batch: Produced[]): Promise<void> {
  const stored = await lab.clickhouse.rows(
    `SELECT minOffset, maxOffset, state FROM ${names.database}.connect_state WHERE key = {key:String}`,
    { key: `${names.topic}-${String(batch.at(0)?.partition)}` },
  );
  const [minOffset, maxOffset] = [String(batch.at(0)?.offset), String(batch.at(-1)?.offset)];
  assert.deepEqual(stored, [{ minOffset, maxOffset, state: "BEFORE_PROCESSING" }]);
}

/**
 * Stops the sink while it retries a batch of 6, so that its state calls the batch unfinished. The next task reads it
 * in halves, and gives up both although ClickHouse would now take them.
 */
async function splitUnfinishedBatch(pipeline: Pipeline): Promise<{ window: TimeWindow; batch: Produced[] }> {
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = await jamWithParts(pipeline, batchOf(6));
    await whileStopped(pipeline, async () => {
      await unjam(pipeline);
      await limitPolls(pipeline, 3);
    });
    await pipeline.settle();
    await confirmUnfinished(pipeline, batch);
    await pipeline.deliver(orders(PARTITIONS));
  });
  for (const half of [batch.slice(0, 3), batch.slice(3)]) assert.deepEqual(await insertOutcomes(pipeline, half), []);
  return { window, batch };
}

export const stateContains: Scenario = {
  name: "state-contains",
  summary: "With exactlyOnce, an unfinished batch comes back in halves, and both are dead-lettered",
  async stage(bench) {
    const pipeline = await bench.pipeline({ deadLetters: true, connector: { exactlyOnce: "true" } });
    const { window, batch } = await splitUnfinishedBatch(pipeline);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { deadLettered: batch });
    for (const { headers } of await readDeadLetters(pipeline)) {
      assert.match(headers["exception.stacktrace"] ?? "", CONTAINS);
    }

    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      findings: [{ stage: "connector", rule: "connector.dead-lettered", phrases: [CONTAINS, offsetRangeOf(batch)] }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};

export const stateContainsNoDlq: Scenario = {
  name: "state-contains-no-dlq",
  summary: "With exactlyOnce, an unfinished batch comes back in halves, and both are dropped",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { exactlyOnce: "true", "errors.tolerance": "all" } });
    const { window, batch } = await splitUnfinishedBatch(pipeline);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost: batch });

    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      findings: [{ stage: "connector", rule: "connector.dropped", phrases: [offsetRangeOf(batch)] }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
