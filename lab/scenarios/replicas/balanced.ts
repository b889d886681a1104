import assert from "node:assert/strict";
import { expectation } from "../../harness/expectation";
import { refuseOneBatch } from "../../harness/refused-batch";
import { withAndWithoutIdentity, type Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";

export const balancedDrop: Scenario = {
  name: "balanced-drop",
  summary: "silent-drop, where a load balancer spreads the sink's inserts over both replicas",
  wholeServer: true,
  async stage(bench) {
    const { balancerUrl: sinkUrl, cluster } = bench.lab.endpoints.clickhouse;
    const connector = { "errors.tolerance": "all", exactlyOnce: "true", keeperOnCluster: cluster };
    const pipeline = await bench.pipeline({ sinkUrl, connector });
    const { window, batch } = await refuseOneBatch(pipeline);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost: batch });
    for (const node of bench.lab.nodes) {
      const sql = "SELECT 1 FROM system.part_log WHERE event_type = 'NewPart' AND table = {table:String}";
      assert.notDeepEqual(await node.rows(sql, { table: pipeline.names.table }), [], `${node.url} took no insert.`);
    }

    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "connector",
      findings: [{ stage: "connector", rule: "connector.dropped" }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
