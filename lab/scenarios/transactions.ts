import assert from "node:assert/strict";
import { batchOf } from "../harness/batches";
import { orders, PARTITIONS } from "../harness/orders";
import type { Produced } from "../harness/pipeline";
import { allClear, bothWays } from "../harness/safeguard-cases";
import type { Bench, Scenario, Staged } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { transact, type Ending, type Isolation } from "../harness/transaction";
import { confirmFates, observeFates } from "../harness/truth";

async function stageTransactions(bench: Bench, isolation: Isolation | null): Promise<Staged> {
  const pipeline = await bench.pipeline({
    connector: isolation === null ? {} : { "consumer.override.isolation.level": isolation },
  });
  const aborted: Produced[] = [];
  const send = async (ending: Ending): Promise<void> => {
    const records = await transact(pipeline, ending, (own) => pipeline.produce(orders(2 * PARTITIONS), undefined, own));
    if (ending === "abort") aborted.push(...records);
  };
  const window = await pipeline.window(async () => {
    // Read in one go, these make inserts whose tokens span markers and aborted records.
    await whileStopped(pipeline, async () => {
      await send("commit");
      await send("abort");
      await pipeline.produce(batchOf(2));
      await send("commit");
    });
    // Every partition ends in what a read_committed consumer never gets, which looks like lag.
    await send("abort");
    if (isolation === "read_committed") pipeline.forget(aborted);
    await pipeline.settle();
  });

  const fates = await observeFates(pipeline, window);
  confirmFates(fates, {});
  const ids = aborted.map(({ id }) => id).join();
  const abortedRows = await bench.lab.clickhouse.rows(`SELECT id FROM ${pipeline.qualifiedTable} WHERE id IN (${ids})`);
  assert.equal(abortedRows.length, isolation === "read_committed" ? 0 : aborted.length);

  const expected = allClear(pipeline, fates);
  return { pipeline, window, cases: bothWays(expected, expected, { limits: { stalledAfter: "1s" } }) };
}

export const transactions: Scenario = {
  name: "transactions",
  summary: "Markers and aborted records, which a read_committed sink never sees",
  stage: (bench) => stageTransactions(bench, "read_committed"),
};

export const transactionsReadUncommitted: Scenario = {
  name: "transactions-read-uncommitted",
  summary: "Markers, and aborted records that a read_uncommitted sink writes",
  stage: (bench) => stageTransactions(bench, "read_uncommitted"),
};

export const transactionsDefault: Scenario = {
  name: "transactions-default",
  summary: "The same where the connector's config does not name the isolation level",
  stage: (bench) => stageTransactions(bench, null),
};
