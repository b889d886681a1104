import { expectation, withNeverProduced, type Expectation, type Verdict } from "../harness/expectation";
import { orders } from "../harness/orders";
import { sendOversized, SMALL_MESSAGES } from "../harness/oversized";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

export const upstreamShort: Scenario = {
  name: "upstream-short",
  summary: "Upstream lists 100 ids; the broker refused 5 of them as too large",
  async stage(bench) {
    const pipeline = await bench.pipeline({ topicConfig: SMALL_MESSAGES });
    let refused: string[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.produce(orders(50));
      refused = await sendOversized(pipeline, 5);
      await pipeline.deliver(orders(45));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});

    const ids = [...fates.map(({ record }) => record.id), ...refused].sort();
    const answer = (phrases: string[], stages: Verdict["stages"]): Expectation => {
      const expected = expectation(pipeline, fates, {
        outcome: "rows-missing",
        blamed: "upstream",
        stages: { kafka: "only-one-replica", connector: "ok", offsets: "ok", insert: "ok", ...stages },
        findings: [{ stage: "upstream", rule: "upstream.short", phrases: ["never reached", ...phrases] }],
      });
      return withNeverProduced(expected, refused.length);
    };
    return {
      pipeline,
      window,
      cases: [
        { name: "ids", variant: { identity: true }, upstream: { ids }, expected: answer(refused, { partition: "ok" }) },
        {
          name: "count-no-identity",
          variant: { identity: false },
          upstream: { count: ids.length },
          expected: answer([], { partition: "unknown" }),
        },
      ],
    };
  },
};
