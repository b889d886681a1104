import assert from "node:assert/strict";
import { expectation, type Verdict } from "../harness/expectation";
import { loggedInserts, tokenOf } from "../harness/insert-log";
import { logHorizonMs, truncateLogs } from "../harness/log-horizon";
import { refuseOneBatch } from "../harness/refused-batch";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates, type Fate } from "../harness/truth";
import { waitFor } from "../wait";

const BLIND_INSERT_STAGE: Pick<Verdict, "stages" | "findings"> = {
  stages: { insert: "unknown" },
  findings: [{ stage: "insert", rule: "insert.log-horizon" }],
};

export const logsExpired: Scenario = {
  name: "logs-expired",
  summary: "silent-drop, after ClickHouse's logs for the window are gone",
  exclusive: true,
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { "errors.tolerance": "all" } });
    const { window, batch } = await refuseOneBatch(pipeline);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost: batch });

    // Log times are whole seconds, and the new horizon has to be clearly later than the window.
    await waitFor("the window's last second to pass", () => Date.now() > Date.parse(window.to) + 1000);
    await truncateLogs(bench.lab);
    assert.deepEqual(await loggedInserts(pipeline, tokenOf(pipeline, batch)), []);
    assert.ok((await logHorizonMs(bench.lab)) > Date.parse(window.to), "The logs still reach into the window.");

    const undecided = fates.map((fate): Fate => ({ ...fate, bucket: "unknown" }));
    return {
      pipeline,
      window,
      cases: [
        {
          name: "identity",
          variant: { identity: true },
          expected: expectation(pipeline, fates, {
            outcome: "rows-missing",
            blamed: "connector",
            ...BLIND_INSERT_STAGE,
          }),
        },
        {
          name: "no-identity",
          variant: { identity: false },
          expected: expectation(pipeline, undecided, { outcome: "cannot-tell", blamed: null, ...BLIND_INSERT_STAGE }),
        },
      ],
    };
  },
};
