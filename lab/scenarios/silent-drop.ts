import { expectation } from "../harness/expectation";
import { refuseOneBatch } from "../harness/refused-batch";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

export const silentDrop: Scenario = {
  name: "silent-drop",
  summary: "A batch of 3 is dropped with no dead-letter topic; the task runs and the lag is 0",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { "errors.tolerance": "all" } });
    const { window, batch } = await refuseOneBatch(pipeline);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost: batch });

    const withConnect = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      findings: [{ stage: "connector", rule: "connector.dropped" }],
    });
    const withGroup = expectation(pipeline, fates, { outcome: "rows-missing", blamed: "consumer" });
    return {
      pipeline,
      window,
      cases: [
        { name: "identity", variant: { identity: true }, expected: withConnect },
        { name: "no-identity", variant: { identity: false }, expected: withConnect },
        { name: "group-identity", variant: { identity: true, groupOnly: true }, expected: withGroup },
        { name: "group-no-identity", variant: { identity: false, groupOnly: true }, expected: withGroup },
      ],
    };
  },
};
