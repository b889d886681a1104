import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { refuseOneBatch } from "../harness/refused-batch";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates, readDeadLetters } from "../harness/truth";

export const dlqBatch: Scenario = {
  name: "dlq-batch",
  summary: "One bad record takes 2 good ones with it to the dead-letter topic",
  async stage(bench) {
    const pipeline = await bench.pipeline({ deadLetters: true });
    const { window, batch } = await refuseOneBatch(pipeline);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { deadLettered: batch });

    const offsets = batch.map(({ offset }) => String(offset));
    const [first = "", , last = ""] = offsets;
    const letters = await readDeadLetters(pipeline);
    assert.deepEqual(
      letters.map(({ headers }) => headers.offset),
      offsets,
    );
    for (const { headers } of letters) {
      assert.match(headers["exception.message"] ?? "", new RegExp(`MinOffset: \\[${first}], MaxOffset: \\[${last}]`));
    }

    const offsetRange = new RegExp(`\\b${first}\\s*(?:[-–]|to)\\s*${last}\\b`);
    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      findings: [
        { stage: "connector", rule: "connector.dead-lettered", phrases: ["whole", "good records", offsetRange] },
      ],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};
