import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { bystanders, FAULTY_PARTITION, orders, PARTITIONS } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates } from "../harness/truth";

/** Moves the log's start to its end. Retention does the same, but by whole segments and in its own time. */
async function expireFaultyPartition({ lab, names: { topic } }: Pipeline): Promise<void> {
  await lab.admin.deleteTopicRecords({ topic, partitions: [{ partition: FAULTY_PARTITION, offset: "-1" }] });
  const log = (await lab.admin.fetchTopicOffsets(topic)).find(({ partition }) => partition === FAULTY_PARTITION);
  assert.ok(log);
  assert.equal(log.low, log.high, "The partition still holds records.");
}

export const retentionOvertook: Scenario = {
  name: "retention-overtook",
  summary: "Kafka deletes 6 records while the sink is stopped; it resumes behind them without a word",
  async stage(bench) {
    const pipeline = await bench.pipeline();
    let lost: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(bystanders());
      await whileStopped(pipeline, async () => {
        lost = await pipeline.produce(batchOf(6));
        await expireFaultyPartition(pipeline);
        await pipeline.produce(orders(2 * PARTITIONS));
      });
      await pipeline.settle();
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost });

    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "offsets",
      findings: [{ stage: "offsets", rule: "offsets.overtaken", phrases: ["not recoverable", offsetRangeOf(lost)] }],
    });
    const cases = withAndWithoutIdentity({ ...expected, recoverableUntil: null, unrecoverable: lost.length });
    return { pipeline, window, cases };
  },
};
