import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { insertOutcomes } from "../harness/insert-log";
import { bystanders } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { recreateTopic } from "../harness/recreate-topic";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates } from "../harness/truth";

export const topicRecreated: Scenario = {
  name: "topic-recreated",
  summary: "Offsets start again, a new batch gets an old batch's token, and ClickHouse discards it",
  async stage(bench) {
    // Tokens are compared within a table partition, so old and new records must share a day.
    const startedMs = Date.now();
    const pipeline = await bench.pipeline({ eventTime: () => startedMs });
    let lost: Produced[] = [];
    const window = await pipeline.window(async () => {
      await whileStopped(pipeline, () => recreateTopic(pipeline));
      // Each old partition's only batch held 5 records. The bystanders' batches are shorter, so their tokens are new.
      lost = await pipeline.produce(batchOf(5));
      await pipeline.deliver(bystanders());
    });
    assert.deepEqual(await insertOutcomes(pipeline, lost), [
      { exceptionCode: 0, partErrors: [0] },
      { exceptionCode: 0, partErrors: [389] },
    ]);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost });

    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "insert",
      findings: [{ stage: "insert", rule: "insert.old-token", phrases: ["recreated", offsetRangeOf(lost)] }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
