import assert from "node:assert/strict";
import { loggedInserts, tokenOf } from "../harness/insert-log";
import { bystanders, orders, PARTITIONS } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { blindInsert, bothWays } from "../harness/safeguard-cases";
import type { Bench, Scenario, Staged } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { insertSetting } from "../harness/table-options";
import { confirmFates, observeFates } from "../harness/truth";
import { waitFor } from "../wait";

/** The setting holds for a while in the middle of the window, so neither the config nor an empty ledger gives it away. */
async function stageUnlogged(bench: Bench, setting: string, hides: "all" | "some"): Promise<Staged> {
  const pipeline = await bench.pipeline();
  const [hidden, logged]: [Produced[], Produced[]] = [[], []];
  const window = await pipeline.window(async () => {
    const connector = insertSetting(setting);
    await whileStopped(pipeline, () => pipeline.configureConnector({ connector }));
    await waitFor("a sample that has some inserts and lacks others", async () => {
      for (const record of await pipeline.deliver(orders(PARTITIONS))) {
        const attempts = await loggedInserts(pipeline, tokenOf(pipeline, [record]));
        (attempts.length === 0 ? hidden : logged).push(record);
      }
      return hides === "all" || (hidden.length > 0 && logged.length > 0);
    });
    await whileStopped(pipeline, () => pipeline.configureConnector());
    await pipeline.deliver(bystanders());
  });
  if (hides === "all") assert.deepEqual(logged, [], `${setting} left tokens in query_log.`);
  const fates = await observeFates(pipeline, window);
  confirmFates(fates, {});

  const finding = { rule: "insert.logs-incomplete", phrases: [setting.replace(/=.*/, "=1")] };
  const cases = bothWays(blindInsert(pipeline, fates, finding), blindInsert(pipeline, fates, finding, hidden));
  return { pipeline, window, cases };
}

export const loggingOff: Scenario = {
  name: "logging-off",
  summary: "Some inserts run with log_queries=0",
  stage: (bench) => stageUnlogged(bench, "log_queries=0", "all"),
};

export const loggingOffSampled: Scenario = {
  name: "logging-off-sampled",
  summary: "query_log keeps about half of the inserts",
  stage: (bench) => stageUnlogged(bench, "log_queries_probability=0.5", "some"),
};

export const loggingOffSettings: Scenario = {
  name: "logging-off-settings",
  summary: "Some inserts are logged without their settings, and so without their tokens",
  stage: (bench) => stageUnlogged(bench, "log_query_settings=0", "all"),
};
