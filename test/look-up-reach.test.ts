import { randomUUID } from "node:crypto";
import { expect, test, type TestContext } from "vitest";
import { backdateParts } from "@/lab/harness/old-parts";
import type { Route } from "@/lab/harness/route";
import { waitFor } from "@/lab/wait";
import { parseConfig } from "@/lib/config/load";
import { investigate } from "@/lib/investigation/investigate";
import { parseRunInput } from "@/lib/runs/verbs/run-input";
import { Bench } from "./support/bench";
import { configFor, PIPELINE_ID } from "./support/config";
import { NOW, routeFor, sales } from "./support/route";
import { countsOf } from "./support/run";

const bench = new Bench({ oneNode: true });
const HISTORY = 2_000_000;
const TABLE =
  "CREATE TABLE $.sales (id UInt64, ts DateTime('UTC'), amount UInt32) ENGINE = MergeTree PARTITION BY toYYYYMM(ts) ORDER BY ts";

/** A table that is not ordered by id, with a day of rows that end an hour ago. No part's least and greatest id rule it out. */
async function withHistory(context: TestContext): Promise<Route> {
  const route = await routeFor(context, bench, "sales", TABLE);
  await route.run(
    `INSERT INTO $.sales SELECT if(number % 1000 = 0, 0, 1000 + number), ${NOW} - 3600 - number % 86400, 1 FROM numbers(${HISTORY})`,
  );
  await route.run("OPTIMIZE TABLE $.sales FINAL");
  await backdateParts(bench.lab.clickhouse, route.names.database, "sales");
  await route.startWindow();
  return route;
}

/** With how many rows of the table its look-ups read. */
async function check(route: Route, searchedMs?: number, limits = {}) {
  const { clickhouse } = bench.lab;
  await route.untilReplicated();
  await clickhouse.flushLogs();
  const pipeline = { consumer: { group: route.names.group }, limits: { stalledAfter: "1ms", ...limits } };
  const config = parseConfig(configFor(route, { pipeline }), "rowtrace.yaml", {});
  const request = parseRunInput(config, { pipeline: PIPELINE_ID, ...route.window }, new Date());
  const hooks = { signal: new AbortController().signal, onProgress: () => undefined };
  const { run, trail } = await investigate({ id: randomUUID(), ...request, isCheck: true, searchedMs }, hooks);
  await clickhouse.flushLogs();
  const rows = await route.number(`SELECT sum(read_rows) FROM system.query_log WHERE query_kind = 'Select'
    AND has(tables, '$.sales') AND query_start_time_microseconds >= parseDateTime64BestEffort('${run.startedAt}')`);
  return { run, rows, searchedMs: trail?.searchedMs };
}

test(
  "a healthy check reads what its window holds, and sees a newer copy under another time",
  { tags: "long" },
  async (context) => {
    const route = await withHistory(context);
    await route.deliver("sales", sales(1, 100));
    const healthy = await check(route);
    expect(countsOf(healthy.run)).toEqual({ total: 100, present: 100 });
    expect(healthy.rows).toBeLessThan(HISTORY / 100);
    expect(healthy.run.cost?.rows).toBeGreaterThanOrEqual(100);

    await route.insert(
      "sales",
      sales(7, 7, () => ({ ts: NOW - 7200 })),
    );
    expect(countsOf((await check(route)).run)).toEqual({ total: 100, present: 99, unknown: 1 });
  },
);

test.for([
  ["a large table", withHistory, {}],
  ["a small table", (context: TestContext) => routeFor(context, bench, "sales", TABLE), {}],
  ["a bulk check", withHistory, { fullCheckRecords: 1 }],
] as const)("a copy in a far partition is seen in %s", { tags: "long" }, async ([, make, limits], context) => {
  const route = await make(context);
  await route.deliver("sales", sales(1, 100));
  await route.insert(
    "sales",
    sales(70, 70, () => ({ ts: NOW - 90 * 86_400 })),
  );
  expect(countsOf((await check(route, undefined, limits)).run)).toEqual({ total: 100, present: 99, unknown: 1 });
});

test("a producer's fast clock hides no copy", { tags: "long" }, async (context) => {
  const route = await withHistory(context);
  // Rows that are older than their records' timestamps are all that a fast clock leaves to see.
  await route.insert("sales", [...sales(1, 100), ...sales(7, 7, () => ({ ts: NOW - 7200 }))]);
  const written = await route.number("toUnixTimestamp(now())");
  await waitFor("the next second", async () => (await route.number("toUnixTimestamp(now())")) > written);
  await route.deliver("sales", sales(1, 100), []);
  expect(countsOf((await check(route)).run)).toEqual({ total: 100, present: 99, unknown: 1 });
});

test("nor does it where the right rows come later than their records", { tags: "long" }, async (context) => {
  const route = await withHistory(context);
  await route.insert(
    "sales",
    sales(7, 7, () => ({ ts: NOW - 7200 })),
  );
  const written = await route.number("toUnixTimestamp(now())");
  await waitFor("a later second", async () => (await route.number("toUnixTimestamp(now())")) > written + 2);
  await route.startWindow();
  await route.deliver("sales", sales(1, 100));
  expect(countsOf((await check(route)).run)).toEqual({ total: 100, present: 99, unknown: 1 });
});

test.for([
  ["it has the same values", TABLE],
  ["the table has no value to compare", TABLE.replace("amount UInt32", "cents UInt32")],
] as const)(
  "the row of an id's earlier record is no misplaced row of a lost one: %s",
  { tags: "long" },
  async ([, table], context) => {
    const route = await routeFor(context, bench, "sales", table);
    const [earlier, window] = [sales(7, 7, () => ({ ts: NOW - 7200 })), sales(1, 20)];
    await route.produce(earlier);
    await route.insert("sales", earlier);
    await route.startWindow();
    await route.deliver("sales", window, []);
    await route.insert(
      "sales",
      window.filter(({ id }) => id !== 7),
    );
    expect(countsOf((await check(route)).run)).toEqual({ total: 20, present: 19, unknown: 1 });
  },
);

test("nor are many rows at once, whose records lie far back", { tags: "long" }, async (context) => {
  const route = await routeFor(context, bench, "sales", TABLE);
  const earlier = sales(1, 30, (id) => ({ ts: NOW - id - 3600 }));
  await route.produce([...earlier, ...sales(1001, 1500)]);
  await route.insert("sales", earlier);
  await route.startWindow();
  await route.deliver(
    "sales",
    sales(1, 30, (id) => ({ ts: NOW - id })),
    [],
  );
  const { run } = await check(route, undefined, { maxScannedRecords: 100 });
  expect(countsOf(run)).toEqual({ total: 30, unknown: 30 });
});

test.for([
  ["it is out of the search's reach", 7, 7, { maxScannedRecords: 100 }, { present: 39, unknown: 1 }],
  ["Kafka has deleted it", 7, 7, null, { present: 39, unknown: 1 }],
  ["many times were moved alike", 11, 40, null, { present: 10, misplaced: 30 }],
  ["the search has met every record", 7, 7, {}, { present: 39, misplaced: 1 }],
] as const)(
  "a row at an earlier time may be an earlier record's: %s",
  { tags: "long" },
  async ([, first, last, limits, counts], context) => {
    const route = await routeFor(context, bench, "sales", TABLE);
    await route.produce(sales(1001, 1300));
    const { topic } = route.names;
    if (!limits) await bench.lab.admin.deleteTopicRecords({ topic, partitions: [{ partition: 0, offset: "100" }] });
    await route.startWindow();
    const timeOf = (id: number): number => NOW - id;
    await route.deliver(
      "sales",
      sales(1, 40, (id) => ({ ts: timeOf(id) })),
      [],
    );
    await route.insert(
      "sales",
      sales(1, 40, (id) => ({ ts: timeOf(id) - (id >= first && id <= last ? 7200 : 0) })),
    );
    const { run } = await check(route, undefined, limits ? { ...limits } : {});
    expect(countsOf(run)).toEqual({ total: 40, ...counts });
  },
);

test("a miss is searched for everywhere once, and then only among newer rows", { tags: "long" }, async (context) => {
  const route = await withHistory(context);
  await route.deliver("sales", sales(1, 3), []);
  await route.deliver("sales", sales(4, 100));
  const first = await check(route);
  expect([countsOf(first.run).lost, first.rows > HISTORY / 100, first.searchedMs !== undefined]).toEqual([
    3,
    true,
    true,
  ]);

  const searchedMs = Date.parse(route.window.from);
  await route.insert("sales", sales(1, 1));
  const again = await check(route, searchedMs);
  expect([countsOf(again.run).lost, again.rows < HISTORY / 100]).toEqual([2, true]);

  await route.insert(
    "sales",
    sales(2, 2, () => ({ ts: NOW - 400 * 86_400 })),
  );
  const astray = await check(route, searchedMs);
  expect([countsOf(astray.run).lost, astray.searchedMs]).toEqual([1, undefined]);
});

test("a query of the table has limits and a low priority", { tags: "long" }, async (context) => {
  const route = await routeFor(context, bench, "sales", TABLE);
  await route.deliver("sales", sales(1, 3));
  await check(route);
  const logged = await bench.lab.clickhouse.rows<{ Settings: Record<string, string> }>(
    `SELECT Settings FROM system.query_log WHERE query_kind = 'Select' AND has(tables, {table:String})`,
    { table: `${route.names.database}.sales` },
  );
  expect(logged.length).toBeGreaterThan(0);
  for (const { Settings } of logged)
    expect(Settings).toMatchObject({ priority: "100", max_execution_time: "20", max_rows_to_read: "2000000000" });
});
