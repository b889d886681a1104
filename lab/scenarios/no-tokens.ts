import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { batchOfThree, bystanders, orders, PARTITIONS, UNPARSABLE } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { blindInsert, bothWays } from "../harness/safeguard-cases";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

export const noTokens: Scenario = {
  name: "no-tokens",
  summary: "silent-drop with ignorePartitionsWhenBatching, so that no insert names its offsets",
  async stage(bench) {
    const pipeline = await bench.pipeline({
      connector: { "errors.tolerance": "all", ignorePartitionsWhenBatching: "true" },
    });
    let batch: Produced[] = [];
    const window = await pipeline.window(async () => {
      // A batch is now all of a poll, so the bad record would take the bystanders with it.
      await pipeline.deliver(bystanders());
      batch = await pipeline.deliver(batchOfThree(UNPARSABLE));
    });
    await pipeline.deliver(orders(2 * PARTITIONS));
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost: batch });

    await bench.lab.clickhouse.flushLogs();
    const tokens = await bench.lab.clickhouse.rows(
      `SELECT DISTINCT Settings['insert_deduplication_token'] AS token FROM system.query_log
       WHERE query_kind = 'Insert' AND has(tables, {table:String})`,
      { table: pipeline.qualifiedTable },
    );
    assert.deepEqual(tokens, [{ token: "" }]);

    const withConnect = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      findings: [{ stage: "connector", rule: "connector.dropped" }],
    });
    const withGroup = expectation(pipeline, fates, { outcome: "rows-missing", blamed: "consumer" });
    // With neither tokens nor ids, nothing ties a row to a record.
    const finding = { rule: "insert.logs-incomplete", phrases: ["ignorePartitionsWhenBatching"] };
    const withoutIds = blindInsert(
      pipeline,
      fates,
      finding,
      fates.map(({ record }) => record),
    );
    return {
      pipeline,
      window,
      cases: [
        ...bothWays(withConnect, withoutIds),
        { name: "group-identity", variant: { identity: true, groupOnly: true }, expected: withGroup },
      ],
    };
  },
};
