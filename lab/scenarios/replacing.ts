import assert from "node:assert/strict";
import { bystanders, FAULTY_PARTITION, order, type Order } from "../harness/orders";
import type { Pipeline, Produced, TimeWindow } from "../harness/pipeline";
import { allClear, bothWays, undecided } from "../harness/safeguard-cases";
import type { Bench, Scenario } from "../harness/scenario";
import { confirmFates, observeFates, reclassify, type Fate } from "../harness/truth";

const ENGINE = "ENGINE = ReplacingMergeTree(quantity) PARTITION BY toYYYYMMDD(ts) ORDER BY id";
const BY_DESIGN = [{ stage: "partition", rule: "partition.no-row-by-design" }];

/** Three versions of one order, a second apart and on one day. `quantity` is the version. */
function versions(): Order[] {
  const first = order(FAULTY_PARTITION);
  const minuteMs = Math.floor(Date.now() / 60_000 - 1) * 60_000;
  return [1, 2, 3].map((quantity) => ({ ...first, eventTimeMs: minuteMs + quantity * 1000, fields: { quantity } }));
}

async function versionsHeld({ lab, qualifiedTable }: Pipeline, [first]: Produced[]): Promise<number[]> {
  const sql = `SELECT quantity FROM ${qualifiedTable} WHERE id = {id:UInt64} ORDER BY quantity`;
  return (await lab.clickhouse.rows<{ quantity: number }>(sql, { id: first?.id ?? "" })).map((row) => row.quantity);
}

async function stageCollapse(
  bench: Bench,
  collapse: (pipeline: Pipeline) => Promise<Produced[]>,
): Promise<{ pipeline: Pipeline; window: TimeWindow; written: Fate[]; fates: Fate[] }> {
  const pipeline = await bench.pipeline({ engine: ENGINE });
  await pipeline.onEveryNode(`SYSTEM STOP MERGES ${pipeline.qualifiedTable}`);
  let sent: Produced[] = [];
  const window = await pipeline.window(async () => {
    await pipeline.deliver(bystanders());
    sent = await collapse(pipeline);
  });
  assert.deepEqual(await versionsHeld(pipeline, sent), [3]);
  const written = await observeFates(pipeline, window);
  confirmFates(written, {});
  return { pipeline, window, written, fates: reclassify(written, sent.slice(0, -1), "byDesign") };
}

export const replacing: Scenario = {
  name: "replacing",
  summary: "ReplacingMergeTree folds three versions of an order into one row, within the insert",
  async stage(bench) {
    const { pipeline, window, fates } = await stageCollapse(bench, async (own) =>
      (await own.deliver([...versions(), order(FAULTY_PARTITION)])).slice(0, 3),
    );
    const expected = allClear(pipeline, fates, BY_DESIGN);
    // The logs say how many rows were folded, and not which.
    const batch = pipeline.produced.filter(({ partition }) => partition === FAULTY_PARTITION).slice(-4);
    return { pipeline, window, cases: bothWays(expected, undecided(pipeline, fates, batch)) };
  },
};

export const replacingMerge: Scenario = {
  name: "replacing-merge",
  summary: "Three versions of an order are written one by one, and a merge keeps the last",
  async stage(bench) {
    const { pipeline, window, written, fates } = await stageCollapse(bench, async (own) => {
      const sent: Produced[] = [];
      for (const version of versions()) sent.push(...(await own.deliver([version])));
      assert.deepEqual(await versionsHeld(own, sent), [1, 2, 3]);
      await own.onEveryNode(`SYSTEM START MERGES ${own.qualifiedTable}`);
      await bench.lab.clickhouse.run(`OPTIMIZE TABLE ${own.qualifiedTable} FINAL SETTINGS alter_sync = 2`);
      return sent;
    });
    // A merge names no offsets, so without ids all that can be said is that each version was written.
    return { pipeline, window, cases: bothWays(allClear(pipeline, fates, BY_DESIGN), allClear(pipeline, written)) };
  },
};
