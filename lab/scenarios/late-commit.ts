import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { loggedInserts, tokenOf } from "../harness/insert-log";
import { batchOfThree, bystanders, FAULTY_PARTITION } from "../harness/orders";
import type { Pipeline } from "../harness/pipeline";
import { SinkProxy } from "../harness/proxy";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";
import { waitFor } from "../wait";

const STALLING_CUSTOMER = "c-stalled";
const STALL_SECONDS = 86_400;

/**
 * In production the insert has written its part and waits for replicas or Keeper. The lab has neither, so it waits for
 * a materialized view instead: the table's part is committed first, and the query does not end.
 */
async function stallInsertsOfOneCustomer({ lab, qualifiedTable: table }: Pipeline): Promise<void> {
  await lab.clickhouse.run(`CREATE TABLE ${table}_audit (slept UInt8) ENGINE = Null`);
  await lab.clickhouse.run(
    `CREATE MATERIALIZED VIEW ${table}_audit_view TO ${table}_audit AS
     SELECT sleepEachRow(${STALL_SECONDS}) AS slept FROM (SELECT id FROM ${table} WHERE customer = '${STALLING_CUSTOMER}')
     SETTINGS function_sleep_max_microseconds_per_block = 0`,
  );
}

export const lateCommit: Scenario = {
  name: "late-commit",
  summary: "The sink gives up on an insert whose part is written; query_log has only QueryStart",
  async stage(bench) {
    const { clickhouse } = bench.lab;
    const proxy = new SinkProxy(clickhouse.url);
    bench.onCleanup(() => proxy.close());
    const pipeline = await bench.pipeline({ sinkUrl: await proxy.open(), connector: { "errors.tolerance": "all" } });

    let token = "";
    bench.onCleanup(() =>
      clickhouse.run(
        "KILL QUERY WHERE {token:String} != '' AND Settings['insert_deduplication_token'] = {token:String} SYNC",
        { token },
      ),
    );
    const window = await pipeline.window(async () => {
      await pipeline.deliver(bystanders());
      await stallInsertsOfOneCustomer(pipeline);
      const heldInsert = proxy.holdNextInsert(pipeline.names.topic, FAULTY_PARTITION);
      token = tokenOf(pipeline, await pipeline.produce(batchOfThree({ customer: STALLING_CUSTOMER })));
      const insert = await heldInsert();
      await waitFor("the stalled insert's part", async () => (await loggedInserts(pipeline, token))[0]?.partErrors[0]);
      // The sink does not retry this, and with errors.tolerance=all it commits past the batch as if it were lost.
      insert.answerWith(504, "Gateway Timeout");
      await pipeline.settle();
    });
    await proxy.withdrawFrom(pipeline);

    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    assert.deepEqual(await loggedInserts(pipeline, token), [
      { events: ["QueryStart"], exceptionCode: 0, partErrors: [0] },
    ]);

    const expected = expectation(pipeline, fates, {
      outcome: "all-accounted-for",
      blamed: null,
      findings: [{ stage: "insert", rule: "insert.late-commit", phrases: ["Do not replay"] }],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};
