import assert from "node:assert/strict";
import { offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { refuseOneBatch } from "../harness/refused-batch";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates, readDeadLetters } from "../harness/truth";

export const dlqNoHeaders: Scenario = {
  name: "dlq-no-headers",
  summary: "A batch of 3 is dead-lettered with no headers to say where it came from",
  async stage(bench) {
    const connector = { "errors.deadletterqueue.context.headers.enable": "false" };
    const pipeline = await bench.pipeline({ deadLetters: true, connector });
    const { window, batch } = await refuseOneBatch(pipeline);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { deadLettered: batch });
    assert.deepEqual(
      await readDeadLetters(pipeline),
      batch.map(({ id }) => ({ key: id, headers: {} })),
    );

    const phrases = ["whole", "good records", offsetRangeOf(batch)];
    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      findings: [{ stage: "connector", rule: "connector.dead-lettered", phrases }],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};
