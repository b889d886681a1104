import assert from "node:assert/strict";
import { batchOf, offsetRangeOf } from "../harness/batches";
import { expectation } from "../harness/expectation";
import { batchOfThree, bystanders, orders, PARTITIONS, UNPARSABLE } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { allClear, blindInsert, bothWays } from "../harness/safeguard-cases";
import { withAndWithoutIdentity, type Bench, type Case, type Scenario, type Staged } from "../harness/scenario";
import { redeliver } from "../harness/sink-control";
import { insertSetting } from "../harness/table-options";
import { confirmFates, observeFates } from "../harness/truth";
import { waitFor } from "../wait";

// The scenario flushes the queue itself, so that it decides which inserts share a part.
const UNCONFIRMED =
  "async_insert=1,wait_for_async_insert=false,async_insert_use_adaptive_busy_timeout=0,async_insert_busy_timeout_ms=600000";

/** Returns how many of the table's asynchronous inserts have each status, once `inserts` of them are logged. */
async function flush({ lab: { clickhouse }, names }: Pipeline, inserts: number): Promise<Record<string, number>> {
  await clickhouse.run("SYSTEM FLUSH ASYNC INSERT QUEUE");
  return waitFor(`${inserts} asynchronous inserts to be logged`, async () => {
    const counts = await clickhouse.rows<{ status: string; inserts: number }>(
      "SELECT status, toUInt32(count()) AS inserts FROM system.asynchronous_insert_log WHERE table = {table:String} GROUP BY status",
      { table: names.table },
    );
    const logged = counts.reduce((sum, count) => sum + count.inserts, 0);
    return logged >= inserts && Object.fromEntries(counts.map((count) => [count.status, count.inserts]));
  });
}

const asyncHealthy: Scenario = {
  name: "async-healthy",
  summary: "The sink waits for each asynchronous insert, and every row is written by a flush",
  wholeServer: true,
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: insertSetting("async_insert=1") });
    const window = await pipeline.window(async () => {
      await pipeline.deliver(orders(2 * PARTITIONS));
    });
    assert.deepEqual(await flush(pipeline, 2 * PARTITIONS), { Ok: 2 * PARTITIONS });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, {});

    const denied = { rule: "insert.asynchronous", phrases: ["GRANT SELECT ON system.asynchronous_insert_log"] };
    const withoutLog = bothWays(
      blindInsert(pipeline, fates, denied),
      blindInsert(pipeline, fates, denied, pipeline.produced),
      {
        username: "rowtrace_no_async_log",
      },
    ).map((one): Case => ({ ...one, name: `denied-${one.name}` }));
    return { pipeline, window, cases: [...withAndWithoutIdentity(allClear(pipeline, fates)), ...withoutLog] };
  },
};

/** A batch is flushed, and then sent again and flushed together with new ones. */
async function sendTwice(bench: Bench, { deduplicates }: { deduplicates: boolean }): Promise<Staged> {
  const connector = insertSetting(`${UNCONFIRMED},async_insert_deduplicate=${Number(deduplicates)}`);
  const pipeline = await bench.pipeline({ connector });
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = await pipeline.deliver(batchOf(5));
    await flush(pipeline, PARTITIONS + 1);
    await redeliver(pipeline, batch, () => pipeline.produce(bystanders()).then(() => []));
    await flush(pipeline, 2 * PARTITIONS + 1);
  });
  const fates = await observeFates(pipeline, window);
  confirmFates(fates, {}, deduplicates ? 0 : batch.length);

  const phrases = [offsetRangeOf(batch)];
  const expected = deduplicates
    ? allClear(pipeline, fates, [{ stage: "insert", rule: "insert.deduplicated", phrases }])
    : expectation(pipeline, fates, {
        outcome: "rows-wrong",
        blamed: "insert",
        findings: [{ stage: "insert", rule: "insert.rewritten", phrases: [...phrases, "async_insert_deduplicate"] }],
      });
  return { pipeline, window, cases: withAndWithoutIdentity(expected) };
}

const asyncRetried: Scenario = {
  name: "async-retried",
  summary: "An asynchronous batch of 5 is sent again, and written again, as it is by default",
  wholeServer: true,
  stage: (bench) => sendTwice(bench, { deduplicates: false }),
};

const asyncRetriedDeduplicated: Scenario = {
  name: "async-retried-deduplicated",
  summary: "An asynchronous batch of 5 is sent again, and its flush leaves just those rows out",
  wholeServer: true,
  stage: (bench) => sendTwice(bench, { deduplicates: true }),
};

const asyncLost: Scenario = {
  name: "async-lost",
  summary: "ClickHouse acknowledges two batches before it reads them. One cannot be parsed, and one's flush fails",
  wholeServer: true,
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: insertSetting(UNCONFIRMED) });
    const lost: Produced[] = [];
    await bench.lab.clickhouse.run(
      `ALTER TABLE ${pipeline.qualifiedTable} ADD CONSTRAINT some CHECK quantity > 0 SETTINGS alter_sync = 2`,
    );
    const window = await pipeline.window(async () => {
      lost.push(...(await pipeline.deliver([...batchOfThree(UNPARSABLE), ...bystanders()])).slice(0, 3));
      await flush(pipeline, 2 * PARTITIONS);
      lost.push(...(await pipeline.deliver(batchOf(2, { 0: { quantity: 0 } }, 5))));
      assert.deepEqual(await flush(pipeline, 2 * PARTITIONS + 1), { Ok: 15, ParsingError: 1, FlushError: 1 });
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost });

    const phrases = ["wait_for_async_insert", /Cannot parse/, offsetRangeOf(lost.slice(0, 3))];
    const expected = expectation(pipeline, fates, {
      outcome: "rows-missing",
      blamed: "insert",
      findings: [{ stage: "insert", rule: "insert.flush-failed", phrases }],
    });
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};

const asyncQueued: Scenario = {
  name: "async-queued",
  summary: "A batch of 5 is acknowledged and committed, and still waits in ClickHouse's queue",
  wholeServer: true,
  exclusive: true,
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: insertSetting(UNCONFIRMED) });
    let queued: Produced[] = [];
    const window = await pipeline.window(async () => {
      await pipeline.deliver(bystanders());
      await flush(pipeline, 2 * PARTITIONS - 1);
      queued = await pipeline.deliver(batchOf(5));
    });
    bench.onCleanup(() => bench.lab.clickhouse.run("SYSTEM FLUSH ASYNC INSERT QUEUE"));
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost: queued });
    const expected = blindInsert(pipeline, fates, { rule: "insert.asynchronous" }, queued);
    return { pipeline, window, cases: [{ name: "identity", variant: { identity: true }, expected }] };
  },
};

export const ASYNC_SCENARIOS: readonly Scenario[] = [
  asyncHealthy,
  asyncRetried,
  asyncRetriedDeduplicated,
  asyncLost,
  asyncQueued,
];
