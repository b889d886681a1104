// @module-tag long
import { expect, test } from "vitest";
import { order, type Order, type Pipeline, type Produced } from "@/lab";
import { Bench } from "./support/bench";
import { countsOf, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });

const EVENT_MS = Date.now();
const FIXED = { customer: "c", sku: "MUG", amount_cents: 1, currency: "EUR" };
const version = (first: Order, quantity: number): Order => ({
  ...first,
  eventTimeMs: EVENT_MS,
  fields: { ...FIXED, quantity },
});

/** Does by hand what a consumer would: writes `written`, and commits everything. */
async function consume(pipeline: Pipeline, written: Produced[]): Promise<void> {
  const rows = written.map(({ id, fields }) => JSON.stringify({ id, ts: EVENT_MS, ...fields }));
  await bench.lab.clickhouse.run(`INSERT INTO ${pipeline.qualifiedTable} FORMAT JSONEachRow\n${rows.join("\n")}`);
  const { topic, group: groupId } = pipeline.names;
  await bench.lab.admin.setOffsets({
    groupId,
    topic,
    partitions: [{ partition: 0, offset: String(pipeline.produced.length) }],
  });
}

test.concurrent.each([
  ["the last version in the window", 2, "all-accounted-for", { total: 2, present: 1, byDesign: 1 }],
  ["a version from after the window", 3, "all-accounted-for", { total: 2, byDesign: 2 }],
  ["only the first version in the window", 1, "cannot-tell", { total: 2, present: 1, unknown: 1 }],
  ["only a version from before the window", 0, "cannot-tell", { total: 2, unknown: 2 }],
])("a plain consumer's ReplacingMergeTree that holds %s", async (_name, kept, outcome, counts) => {
  const engine = "ENGINE = ReplacingMergeTree(quantity) ORDER BY id";
  const pipeline = await bench.pipeline("versions", { noConnector: true, engine, partitions: 1 });
  const first = order(0);
  const startMs = Date.now() - 10_000;
  const versions = [0, 1, 2, 3].slice(0, Math.max(3, kept + 1)).map((number) => version(first, number));
  const produced = await pipeline.produce(versions, (index) => startMs + 1000 * index);
  await consume(pipeline, produced.slice(kept, kept + 1));
  const window = { from: new Date(startMs + 500).toISOString(), to: new Date(startMs + 2500).toISOString() };

  for (const clickhouse of [{}, { username: "rowtrace_no_logs" }]) {
    const run = await runOn(
      { pipeline, window },
      { clickhouse, pipeline: { consumer: { group: pipeline.names.group } } },
    );
    expect([run.outcome, countsOf(run)]).toEqual([outcome, counts]);
  }
});
