import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { orders, PARTITIONS, utcDayId } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

export const epoch1970: Scenario = {
  name: "epoch-1970",
  summary: "6 records give their time in seconds, and a column of milliseconds files them under January 1970",
  async stage(bench) {
    const pipeline = await bench.pipeline();
    const seconds = Math.floor(Date.now() / 1000);
    let misplaced: Produced[] = [];
    const window = await pipeline.window(async () => {
      misplaced = await pipeline.produce(orders(6, seconds * 1000).map((one) => ({ ...one, fields: { ts: seconds } })));
      await pipeline.deliver(orders(PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { misplaced });
    const storedIn = utcDayId(seconds);
    for (const { rows } of fates.filter(({ bucket }) => bucket === "misplaced")) assert.deepEqual(rows, [storedIn]);

    const phrases = [storedIn, utcDayId(seconds * 1000), "wrong unit"];
    const expected = expectation(pipeline, fates, {
      outcome: "rows-wrong",
      blamed: "partition",
      findings: [{ stage: "partition", rule: "partition.misplaced", phrases }],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};
