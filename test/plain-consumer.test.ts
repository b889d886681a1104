// @module-tag long
import { expect, test } from "vitest";
import { order, type Order, type Pipeline, type Produced } from "@/lab";
import { Bench } from "./support/bench";
import { routeFor, runOnRoute } from "./support/route";
import { countsOf, placesIn, runOn } from "./support/run";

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

const REPLACING = "n UInt8, seen DateTime('UTC'), note Nullable(String), tags Array(UInt8), price Decimal(18, 2)";
const FIRST = { id: 1, n: 1, seen: "2026-01-01 00:00:00", note: "a", tags: [1], price: 1000000.01 };

test.concurrent("a dropped update is not present, whichever one value it changes", async (context) => {
  const table = `CREATE TABLE $.t (id UInt64, ${REPLACING}) ENGINE = ReplacingMergeTree ORDER BY id`;
  const route = await routeFor(context, bench, "t", table, "SYSTEM STOP MERGES $.t");
  const changes = [{ seen: "2026-01-01 00:00:01" }, { note: null }, { tags: [2] }, { price: 1000000.03 }];
  const firsts = [...changes, {}, {}].map((_, id) => ({ ...FIRST, id }));
  const updates = changes.map((change, id) => ({ ...FIRST, ...change, id }));
  // The last two go there and back, and only one of them comes back in the table.
  const there = firsts.slice(-2).map((first) => ({ ...first, n: 2 }));
  for (const rows of [firsts, there, firsts.slice(-1)]) await route.insert("t", rows);
  await route.deliver("t", [...firsts, ...there, ...updates, ...firsts.slice(-2)], []);
  const run = await runOnRoute(route, { eventTime: undefined });
  context.expect(placesIn(run, "unknown")).toEqual(["0:10", "0:11", "0:12", "0:8", "0:9"]);
});

test.concurrent("a late record with a lower version than its row is expected to make none", async (context) => {
  const table = "CREATE TABLE $.t (id UInt64, n UInt8) ENGINE = ReplacingMergeTree(n) ORDER BY id";
  const route = await routeFor(context, bench, "t", table);
  const versions = [2, 1].map((n) => ({ id: 1, n }));
  await route.insert("t", versions);
  await route.deliver("t", versions, []);
  const run = await runOnRoute(route, { eventTime: undefined });
  context.expect(countsOf(run)).toEqual({ total: 2, present: 1, byDesign: 1 });
});
