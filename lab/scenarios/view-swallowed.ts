import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { insertOutcomes } from "../harness/insert-log";
import { bystanders } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import { insertThrough } from "../harness/sink-control";
import { insertSetting } from "../harness/table-options";
import { confirmFates, observeFates } from "../harness/truth";

const COMPLAINT = "An order of nothing";
const THROW_IF = 395;

export const viewSwallowed: Scenario = {
  name: "view-swallowed",
  summary: "The view behind a Null table throws on a batch of 3, and the insert succeeds all the same",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: insertSetting("materialized_views_ignore_errors=1") });
    const table = pipeline.qualifiedTable;
    for (const node of bench.lab.nodes) {
      await node.run(`CREATE TABLE ${table}_in AS ${table} ENGINE = Null`);
      await node.run(`CREATE MATERIALIZED VIEW ${table}_view TO ${table}
        AS SELECT * FROM ${table}_in WHERE NOT throwIf(quantity = 0, '${COMPLAINT}')`);
    }
    await insertThrough(pipeline, `${pipeline.names.table}_in`);

    let lost: Produced[] = [];
    const window = await pipeline.window(async () => {
      lost = await pipeline.produce(batchOf(3, { 1: { quantity: 0 } }));
      await pipeline.deliver(bystanders());
    });
    assert.deepEqual(await insertOutcomes(pipeline, lost), [{ exceptionCode: 0, partErrors: [] }]);
    const thrown = await bench.lab.clickhouse.rows(
      "SELECT exception_code FROM system.query_views_log WHERE view_name = {view:String} AND exception_code != 0",
      { view: `${table}_view` },
    );
    assert.deepEqual(thrown, [{ exception_code: THROW_IF }]);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost });

    const phrases = [COMPLAINT, "query_views_log", offsetRangeOf(lost)];
    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "insert",
      findings: [{ stage: "insert", rule: "insert.view-failed", phrases }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
