import { expectation } from "../harness/expectation";
import { orders, PARTITIONS } from "../harness/orders";
import type { Scenario } from "../harness/scenario";
import { startTraffic, stopTraffic } from "../harness/traffic";
import { confirmFates, observeFates } from "../harness/truth";

export const healthy: Scenario = {
  name: "healthy",
  summary: "Steady traffic, still flowing during the investigation",
  async stage(bench) {
    const pipeline = await bench.pipeline();
    const window = await pipeline.window(async () => {
      for (let round = 0; round < 3; round++) await pipeline.deliver(orders(10 * PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});

    if (bench.keepFlowing) {
      bench.onCleanup(() => stopTraffic(pipeline));
      await startTraffic(pipeline);
    }
    const expected = expectation(pipeline, fates, { outcome: "all-accounted-for", blamed: null });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};
