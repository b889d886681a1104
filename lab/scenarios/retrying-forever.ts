import { batchOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { bystanders, orders, PARTITIONS } from "../harness/orders";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import { jamWithParts } from "../harness/too-many-parts";
import { confirmFates, observeFates } from "../harness/truth";

export const retryingForever: Scenario = {
  name: "retrying-forever",
  summary: "ClickHouse refuses a batch for too many parts; the task retries it and stays RUNNING",
  async stage(bench) {
    const pipeline = await bench.pipeline();
    let written = 0;
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(PARTITIONS));
      written = pipeline.produced.length;
      await jamWithParts(pipeline, batchOf(3));
      await pipeline.produce(bystanders());
    });
    await pipeline.waitForTask("RUNNING");
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { pending: pipeline.produced.slice(written) });

    const expected = expectation(pipeline, fates, {
      outcome: "delayed",
      blamed: "insert",
      findings: [{ stage: "insert", rule: "insert.refused", phrases: [/\b252\b/, "too many parts", "do not replay"] }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
