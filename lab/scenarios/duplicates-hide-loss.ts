import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { bystanders, FAULTY_PARTITION, UNPARSABLE } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import { redeliver } from "../harness/sink-control";
import { NO_DEDUPLICATION } from "../harness/table-options";
import { confirmFates, observeFates } from "../harness/truth";

export const duplicatesHideLoss: Scenario = {
  name: "duplicates-hide-loss",
  summary: "5 records are dropped and 5 are written twice, so the table has as many rows as the topic has records",
  async stage(bench) {
    const pipeline = await bench.pipeline({ engine: NO_DEDUPLICATION, connector: { "errors.tolerance": "all" } });
    let lost: Produced[] = [];
    let twice: Produced[] = [];
    const window = await pipeline.window(async () => {
      twice = await redeliver(pipeline, await pipeline.deliver(batchOf(5, {}, FAULTY_PARTITION + 1)));
      lost = await pipeline.deliver(batchOf(5, { 2: UNPARSABLE }));
      await pipeline.deliver(bystanders());
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost }, lost.length);

    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      findings: [
        { stage: "connector", rule: "connector.dropped", phrases: [offsetRangeOf(lost)] },
        { stage: "insert", rule: "insert.rewritten", phrases: ["5 duplicate rows", offsetRangeOf(twice)] },
      ],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
