import assert from "node:assert/strict";
import { expectation } from "../harness/expectation";
import { loggedInserts, tokenOf } from "../harness/insert-log";
import { batchOfThree, bystanders, FAULTY_PARTITION } from "../harness/orders";
import { SinkProxy } from "../harness/proxy";
import type { Scenario } from "../harness/scenario";
import { confirmFates, observeFates } from "../harness/truth";

const FINISHED = { events: ["QueryStart", "QueryFinish"], exceptionCode: 0 };
/** `timeoutSeconds` limits only the ping at start; an insert waits as long as the client library does. */
const SHORT_TIMEOUT = { jdbcConnectionProperties: "socket_timeout=5000" };

export const deduplicatedRetry: Scenario = {
  name: "deduplicated-retry",
  summary: "An answer is lost, the sink sends the batch again, and ClickHouse deduplicates it",
  async stage(bench) {
    const proxy = new SinkProxy(bench.lab.clickhouse.url);
    bench.onCleanup(() => proxy.close());
    const pipeline = await bench.pipeline({ sinkUrl: await proxy.open(), connector: SHORT_TIMEOUT });

    let token = "";
    const window = await pipeline.window(async () => {
      await pipeline.deliver(bystanders());
      proxy.holdNextInsert(pipeline.names.topic, FAULTY_PARTITION);
      token = tokenOf(pipeline, await pipeline.deliver(batchOfThree()));
    });
    await proxy.withdrawFrom(pipeline);

    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});
    // On a busy machine the retry may time out too, so there can be more than two attempts.
    assert.deepEqual((await loggedInserts(pipeline, token)).slice(0, 2), [
      { ...FINISHED, partErrors: [0] },
      { ...FINISHED, partErrors: [389] },
    ]);

    const expected = expectation(pipeline, fates, {
      outcome: "all-accounted-for",
      blamed: null,
      findings: [{ stage: "insert", rule: "insert.deduplicated" }],
    });
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};
