import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { FAULTY_PARTITION, order, orders, PARTITIONS, UNPARSABLE } from "../harness/orders";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

const ROOT_CAUSE = /Cannot parse|CANNOT_PARSE/i;
/** The only task holds every partition: "0–7", "0 to 7" or the whole list. */
const ALL_PARTITIONS = /\b0\s*(?:[-–]|to)\s*7\b|\b0, 1, 2, 3, 4, 5, 6,? (?:and )?7\b/;

export const poisonPill: Scenario = {
  name: "poison-pill",
  summary: "One bad record fails the task, and 8 good ones wait behind it",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { "errors.tolerance": "none" } });
    let written = 0;
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(PARTITIONS));
      written = pipeline.produced.length;
      await pipeline.produce([order(FAULTY_PARTITION, { fields: UNPARSABLE })]);
      const { trace = "" } = await pipeline.waitForTask("FAILED");
      assert.match(trace, ROOT_CAUSE);
      await pipeline.produce(orders(PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { pending: pipeline.produced.slice(written) });

    const expected = expectation(pipeline, fates, {
      outcome: "delayed",
      blamed: "connector",
      findings: [
        { stage: "connector", rule: "connector.task-failed", phrases: [ROOT_CAUSE, "restart", ALL_PARTITIONS] },
      ],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};
