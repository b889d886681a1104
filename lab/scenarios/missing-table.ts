import assert from "node:assert/strict";
import { batchOf } from "../harness/batches";
import { expectation, type Verdict } from "../harness/expectation";
import { insertOutcomes, loggedInserts, tokenOf } from "../harness/insert-log";
import { orders, PARTITIONS } from "../harness/orders";
import type { Pipeline, Produced } from "../harness/pipeline";
import { withAndWithoutIdentity, type Scenario } from "../harness/scenario";
import { whileStopped } from "../harness/sink-control";
import { confirmFates, observeFates, type Fate } from "../harness/truth";

const SUPPRESS = "suppressTableExistenceException";
const NO_TABLE = /UNKNOWN_TABLE|does not exist/;

async function moveTable({ lab, qualifiedTable }: Pipeline, where: "away" | "back"): Promise<void> {
  const aside = `${qualifiedTable}_aside`;
  const move = where === "away" ? `${qualifiedTable} TO ${aside}` : `${aside} TO ${qualifiedTable}`;
  for (const node of lab.nodes) await node.run(`RENAME TABLE ${move}`);
}

/** A task that has seen the table would still send its inserts, so the table goes while there is no task. */
async function dropUnsent(pipeline: Pipeline): Promise<Produced[]> {
  await whileStopped(pipeline, () => moveTable(pipeline, "away"));
  const batch = await pipeline.deliver(batchOf(4));
  assert.deepEqual(await insertOutcomes(pipeline, batch), []);
  return batch;
}

const droppedSaying = (...phrases: (string | RegExp)[]): Verdict => ({
  outcome: "rows-missing",
  blamed: "connector",
  findings: [{ stage: "connector", rule: "connector.dropped", phrases }],
});

export const missingTable: Scenario = {
  name: "missing-table",
  summary: "The table is away for a moment; an insert fails before it starts, and its batch is dropped",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { "errors.tolerance": "all" } });
    let lost: Produced[] = [];
    const window = await pipeline.window(async () => {
      await moveTable(pipeline, "away");
      lost = await pipeline.deliver(batchOf(4));
      await moveTable(pipeline, "back");
      await pipeline.deliver(orders(PARTITIONS));
    });
    assert.deepEqual(await loggedInserts(pipeline, tokenOf(pipeline, lost)), [
      { events: ["ExceptionBeforeStart"], exceptionCode: 60, partErrors: [] },
    ]);
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost });
    return { pipeline, window, cases: withAndWithoutIdentity(expectation(pipeline, fates, droppedSaying(NO_TABLE))) };
  },
};

export const missingTableSuppressed: Scenario = {
  name: "missing-table-suppressed",
  summary: "The table is away for a moment, and the sink, told not to mind, drops a batch without sending it",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { [SUPPRESS]: "true" } });
    let lost: Produced[] = [];
    const window = await pipeline.window(async () => {
      lost = await dropUnsent(pipeline);
      await moveTable(pipeline, "back");
      await pipeline.deliver(orders(PARTITIONS));
    });
    const fates = await observeFates(pipeline, window);
    confirmFates(fates, { lost });
    return { pipeline, window, cases: withAndWithoutIdentity(expectation(pipeline, fates, droppedSaying(SUPPRESS))) };
  },
};

export const missingTableStill: Scenario = {
  name: "missing-table-still",
  summary: "The table is gone and stays gone, and the sink, told not to mind, drops whatever it reads",
  async stage(bench) {
    const pipeline = await bench.pipeline({ connector: { [SUPPRESS]: "true" } });
    let before = 0;
    const window = await pipeline.window(async () => {
      before = pipeline.produced.length;
      await dropUnsent(pipeline);
    });
    // With no table to read, the proof is that the one put aside got none of them.
    const kept = await bench.lab.clickhouse.rows(`SELECT id FROM ${pipeline.qualifiedTable}_aside`);
    assert.equal(kept.length, before);
    const fates = pipeline.produced.slice(before).map((record): Fate => ({ record, bucket: "lost", rows: [] }));
    const expected = expectation(pipeline, fates, droppedSaying(SUPPRESS, NO_TABLE));
    return { pipeline, window, cases: withAndWithoutIdentity(expected) };
  },
};
