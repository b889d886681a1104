import assert from "node:assert/strict";
import { allClear, bothWays } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { waitFor } from "../wait";

const STALLED_AFTER_S = 1;

export const idle: Scenario = {
  name: "idle",
  summary: "No traffic in the window, and commits that stand still for that reason",
  async stage(bench) {
    const pipeline = await bench.pipeline();
    const window = await pipeline.window(async () => {
      const stalledAtMs = Date.now() + STALLED_AFTER_S * 1000;
      await waitFor("the commits to be old enough to pass for stalled", () => Date.now() > stalledAtMs);
    });
    const ends = await bench.lab.admin.fetchTopicOffsets(pipeline.names.topic);
    const committed = await pipeline.committedOffsets();
    assert.deepEqual(committed, new Map(ends.map(({ partition, high }) => [partition, BigInt(high)])));

    const expected = allClear(pipeline, []);
    const limits = { stalledAfter: `${STALLED_AFTER_S}s` };
    return { pipeline, window, cases: bothWays(expected, expected, { limits }) };
  },
};
