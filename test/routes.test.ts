import { test } from "vitest";
import type { Run } from "@/lib/model/run";
import { Bench } from "./support/bench";
import { BY_DAY, NO_IDENTITY, routeFor, runOnRoute, sales } from "./support/route";
import { countsOf, evidenceTitled, findingsOf, placesIn } from "./support/run";

const bench = new Bench();
const SALE = "id UInt64, ts DateTime('UTC'), amount UInt32";
const table = (name: string, more = ""): string => `CREATE TABLE $.${name} (${SALE}${more}) ${BY_DAY}`;
const view = (to: string, select: string): string => `CREATE MATERIALIZED VIEW $.to_${to} TO $.${to} AS ${select}`;
const rulesOfHops = ({ stages }: Run): string[] =>
  stages
    .flatMap(({ findings }) => findings.map(({ rule }) => rule))
    .filter((rule) => /^hop\.(?!view-changed)/.test(rule));

test.concurrent(
  "a view that was away has lost its rows, and the plan's statement restores them once",
  async (context) => {
    const { expect } = context;
    const copy = view("b", "SELECT id, ts, amount * 2 AS amount FROM $.a WHERE id % 10 != 0");
    const route = await routeFor(context, bench, "a", table("a"), table("b"), copy);
    await route.deliver("a", sales(1, 20));
    const healthy = await runOnRoute(route);
    expect([healthy.outcome, countsOf(healthy)]).toEqual(["all-accounted-for", { total: 20, present: 20 }]);
    expect(healthy.verdict.headline).toContain("leaves out 2, by `WHERE (id % 10) != 0`");

    await route.run("DETACH TABLE $.to_b");
    await route.deliver("a", sales(21, 23));
    await route.run("ATTACH TABLE $.to_b");
    const run = await runOnRoute(route);
    expect([run.verdict.stage, placesIn(run, "lost")]).toEqual(["hop-1", ["0:20", "0:21", "0:22"]]);
    const commands =
      run.plan?.steps.flatMap(({ command }) => /^INSERT INTO.*;$/ms.exec(command ?? "")?.[0] ?? []) ?? [];
    expect(commands).toHaveLength(1);
    for (const statement of [...commands, ...commands]) await route.run(statement);
    expect(await route.number("SELECT sum(amount) FROM $.b WHERE id > 20")).toBe(2 * (210 + 220 + 230));
    expect((await runOnRoute(route)).outcome).toBe("all-accounted-for");
  },
);

test.concurrent.for([
  ["Summing", "orders UInt64, revenue UInt64", "count() AS orders, sum(amount) AS revenue"],
  [
    "Aggregating",
    "orders AggregateFunction(count), buyers AggregateFunction(uniq, UInt64)",
    "countState() AS orders, uniqState(id) AS buyers",
  ],
])(
  "a %s rollup is compared by group, with the rows from before the window",
  async ([engine, columns, totals], context) => {
    const { expect } = context;
    const rollup = `CREATE TABLE $.r (day Date, odd UInt8, ${columns}) ENGINE = ${engine}MergeTree ORDER BY (day, odd)`;
    const select = `SELECT toDate(ts) AS day, id % 2 AS odd, ${totals} FROM $.a`;
    const route = await routeFor(context, bench, "r", table("a"), rollup, view("r", `${select} GROUP BY day, odd`));
    await route.deliver("a", sales(1, 10));
    await route.startWindow();
    await route.deliver("a", sales(11, 20));
    const healthy = await runOnRoute(route);
    expect(healthy.outcome).toBe("all-accounted-for");
    expect(evidenceTitled(healthy, "Totals in r").rows.join()).not.toMatch(/\d{4}-\d\d-\d\d/);

    await route.run(`INSERT INTO $.r ${select} WHERE id = 11 GROUP BY day, odd`);
    const over = await runOnRoute(route);
    expect([over.outcome, over.accounting?.duplicates]).toEqual(["rows-wrong", 1]);
    await route.run("DETACH TABLE $.to_r");
    await route.deliver("a", sales(22, 22));
    await route.run("ATTACH TABLE $.to_r");
    const short = await runOnRoute(route);
    expect([short.outcome, short.accounting?.lost]).toEqual(["rows-missing", 0]);
    expect(findingsOf(short, "hop-1")[0]?.detail).toMatch(/is 1100 and should be 1320|is 10 and should be 11/);
  },
);

test.concurrent("a record that makes several rows in a view's own table is no duplicate", async (context) => {
  const lines = `CREATE MATERIALIZED VIEW $.lines ENGINE = MergeTree() ORDER BY id AS SELECT id, ts, item FROM $.a ARRAY JOIN items AS item`;
  const route = await routeFor(
    context,
    bench,
    "lines",
    `CREATE TABLE $.a (${SALE}, items Array(String)) ENGINE = Null`,
    lines,
  );
  await route.deliver(
    "a",
    sales(1, 9, (id) => ({ items: ["x", "y"].slice(0, id % 3) })),
  );
  for (const config of [{}, NO_IDENTITY]) {
    const run = await runOnRoute(route, config);
    context.expect([run.outcome, countsOf(run)]).toEqual(["all-accounted-for", { total: 9, present: 6, byDesign: 3 }]);
  }
});

test.concurrent("a view that calls out is not run, and one that goes by the clock decides nothing", async (context) => {
  const { expect } = context;
  const route = await routeFor(
    context,
    bench,
    "a",
    ...["a", "b", "c"].map((name) => table(name)),
    view("b", "SELECT * FROM $.a WHERE id IN (SELECT number FROM numbers(3))"),
    view("c", "SELECT * FROM $.a WHERE ts > now() - 60"),
  );
  await route.deliver(
    "a",
    sales(1, 4, (id) => (id === 4 ? { ts: 1_700_000_000 } : {})),
  );
  const run = await runOnRoute(route);
  expect([countsOf(run), rulesOfHops(run)]).toEqual([{ total: 4, present: 4 }, ["hop.unchecked", "hop.unchecked"]]);
  expect(run.evidence.filter(({ text }) => text.includes("numbers("))).toEqual([]);
  const named = await runOnRoute(route, {
    sink: { connection: "warehouse", database: route.names.database, table: "c" },
  });
  expect(countsOf(named)).toEqual({ total: 4, present: 3, unknown: 1 });
});

test.concurrent("offset columns give exact ranges with no token and no identity", async (context) => {
  const route = await routeFor(context, bench, "a", table("a", ", p UInt32, o UInt64"));
  await route.deliver("a", sales(0, 9), []);
  const rows = sales(0, 9, (id) => ({ p: 0, o: id }));
  await route.insert("a", [...rows.slice(0, 4), ...rows.slice(6), ...rows.slice(9)]);
  const run = await runOnRoute(route, { ...NO_IDENTITY, offsets: { partition: "p", offset: "o" } });
  context.expect([placesIn(run, "lost"), run.accounting?.duplicates]).toEqual([["0:4", "0:5"], 1]);
});

test.concurrent("a masked field stays out of a run under any name that a view gives it", async (context) => {
  const rollup = "CREATE TABLE $.r (caller UInt64, calls UInt64) ENGINE = SummingMergeTree ORDER BY caller";
  const calls = view("r", "SELECT phone AS caller, count() AS calls FROM $.a GROUP BY caller");
  const route = await routeFor(context, bench, "a", table("a", ", phone UInt64"), rollup, calls);
  await route.deliver(
    "a",
    sales(1, 4, () => ({ phone: 5550123987 })),
  );
  await route.run("INSERT INTO $.r VALUES (5550123987, 1)");
  const run = await runOnRoute(route, { masked: ["phone"] });
  context.expect(rulesOfHops(run)).toEqual(["hop.rollup-over"]);
  context.expect(JSON.stringify(run)).not.toContain("5550123987");
});

test.concurrent("totals that depend on the inserts, or that two views add to, raise no alarm", async (context) => {
  const sums = (name: string, columns: string): string =>
    `CREATE TABLE $.${name} (day Date, ${columns}) ENGINE = SummingMergeTree ORDER BY day`;
  const totals = "count() AS n, uniqExact(id % 2) AS kinds, sum(amount / 7) AS cut, sum(amount) > 0 AS any";
  const route = await routeFor(
    context,
    bench,
    "legs",
    table("a"),
    sums("r", "n UInt64, kinds UInt64, cut UInt64, any UInt64"),
    view("r", `SELECT toDate(ts) AS day, ${totals} FROM $.a GROUP BY day`),
    sums("net", "net Int64"),
    view("net", "SELECT toDate(ts) AS day, toInt64(amount) AS net FROM $.a"),
    view("net", "SELECT toDate(ts) AS day, -1 AS net FROM $.a").replace("to_net", "fees"),
    table("legs", ", side String"),
    view("legs", "SELECT *, 'debit' AS side FROM $.a"),
    view("legs", "SELECT *, 'credit' AS side FROM $.a").replace("to_legs", "credits"),
  );
  for (const first of [1, 4, 7]) await route.deliver("a", sales(first, first + 2));
  const run = await runOnRoute(route);
  context.expect([run.outcome, countsOf(run)]).toEqual(["all-accounted-for", { total: 9, present: 9 }]);
  const headlines = Object.fromEntries(run.stages.map(({ name = "", headline }) => [name, headline]));
  context.expect(headlines).toMatchObject({ to_r: "1 group agrees", to_net: "9 records undecided" });
});

test.concurrent.for([
  ["a sum of floats", "total SimpleAggregateFunction(sum, Float64)", "sum(if(id = 1, 5e7, 1.5)) AS total"],
  [
    "a least time",
    "first SimpleAggregateFunction(min, DateTime), ids AggregateFunction(uniq, UInt64)",
    "min(ts) AS first, uniqState(id) AS ids",
  ],
])("%s that hides a loss is not green", async ([, columns, totals], context) => {
  const rollup = `CREATE TABLE $.r (day Date, ${columns}) ENGINE = AggregatingMergeTree ORDER BY day`;
  const select = `SELECT toDate(ts) AS day, ${totals} FROM $.a GROUP BY day`;
  const route = await routeFor(context, bench, "r", table("a"), rollup, view("r", select));
  await route.deliver("a", sales(1, 3));
  await route.run("DETACH TABLE $.to_r");
  await route.deliver("a", sales(4, 5));
  await route.run("ATTACH TABLE $.to_r");
  context.expect(countsOf(await runOnRoute(route))).toEqual({ total: 5, unknown: 5 });
});

test.concurrent("a rollup that the config names is checked on every record of a large window", async (context) => {
  const { expect } = context;
  const rollup = "CREATE TABLE $.r (id UInt64, n UInt64) ENGINE = SummingMergeTree ORDER BY id";
  const counts = view("r", "SELECT id, count() AS n FROM $.a GROUP BY id");
  const route = await routeFor(context, bench, "r", table("a"), rollup, counts);
  await route.deliver("a", sales(1, 3021));
  await route.run("DETACH TABLE $.to_r");
  await route.deliver("a", sales(3022, 3022));
  await route.run("ATTACH TABLE $.to_r");
  await route.deliver("a", sales(3023, 12_000));
  const sink = { connection: "warehouse", database: route.names.database, table: "a" };
  const [named, beside, cut] = await Promise.all([
    runOnRoute(route, { limits: { fullCheckRecords: 100 } }),
    runOnRoute(route, { limits: { fullCheckRecords: 100 }, sink }),
    runOnRoute(route, { limits: { fullCheckRecords: 100, maxRecords: 1000 } }),
  ]);
  expect(placesIn(named, "lost")).toEqual(["0:3021"]);
  expect(rulesOfHops(beside)).toEqual(["hop.sampled"]);
  expect(cut.outcome).toBe("cannot-tell");
});

test.concurrent("a record in two groups is unknown where one agrees and the other is in doubt", async (context) => {
  const rollup = "CREATE TABLE $.r (tag String, n UInt64) ENGINE = SummingMergeTree ORDER BY tag";
  const counts = view("r", "SELECT tag, count() AS n FROM $.a ARRAY JOIN ['x', 'y'] AS tag GROUP BY tag");
  const route = await routeFor(context, bench, "r", table("a"), rollup, counts);
  await route.deliver("a", sales(1, 3));
  await route.run("ALTER TABLE $.r DELETE WHERE tag = 'y' SETTINGS mutations_sync = 1");
  context.expect(countsOf(await runOnRoute(route))).toEqual({ total: 3, unknown: 3 });
});

test.concurrent("what a view leaves out in front of a Distributed table is by design", async (context) => {
  const route = await routeFor(
    ...([context, bench, "t", table("raw"), table("t")] as const),
    `CREATE TABLE $.spread (${SALE}) ENGINE = Distributed('${bench.lab.endpoints.clickhouse.cluster}', $, t, id)`,
    "CREATE MATERIALIZED VIEW $.store TO $.spread AS SELECT * FROM $.raw WHERE id != 2",
  );
  await route.deliver("raw", sales(1, 6));
  await route.run("SYSTEM FLUSH DISTRIBUTED $.spread");
  const run = await runOnRoute(route);
  context.expect([run.outcome, countsOf(run)]).toEqual(["all-accounted-for", { total: 6, present: 5, byDesign: 1 }]);
});

test.concurrent(
  "a value that wraps in a later table, or a row that is deleted there, is not green",
  async (context) => {
    const route = await routeFor(
      ...([context, bench, "raw", table("raw")] as const),
      `CREATE TABLE $.t (${SALE.replace("UInt32", "UInt8")}) ${BY_DAY}`,
      "CREATE MATERIALIZED VIEW $.store TO $.t AS SELECT * FROM $.raw",
    );
    await route.deliver("raw", sales(23, 27));
    const wrapped = await runOnRoute(route);
    const { expect } = context;
    expect([wrapped.outcome, countsOf(wrapped)]).toEqual(["rows-wrong", { total: 5, present: 5, altered: 2 }]);
    expect(findingsOf(wrapped, "hop-1")[0]?.detail).toContain("offset 3 has `260`, and its row has `4`");

    await route.run("DELETE FROM $.t WHERE id = 23");
    expect(countsOf(await runOnRoute(route))).toMatchObject({ present: 4, unknown: 1 });
  },
);

test.concurrent("rows in a Buffer table are on their way, and those that it dropped are missing", async (context) => {
  const buffer = `CREATE TABLE $.buffer (${SALE}) ENGINE = Buffer($, t, 1, 3600, 3600, 1e6, 1e6, 1e8, 1e8)`;
  const route = await routeFor(context, bench, "t", table("t"), buffer);
  await route.deliver("buffer", sales(1, 3));
  await route.run("OPTIMIZE TABLE $.buffer");
  await route.deliver("buffer", sales(4, 5));
  await route.run("RENAME TABLE $.t TO $.away");
  await route.run("OPTIMIZE TABLE $.buffer");
  await route.run("RENAME TABLE $.away TO $.t");
  await route.deliver("buffer", sales(6, 6));
  const run = await runOnRoute(route);
  context.expect([placesIn(run, "lost"), placesIn(run, "pending")]).toEqual([["0:3", "0:4"], ["0:5"]]);
});

test.concurrent("a Collapsing table's cancelled rows are no loss, and those that never came are", async (context) => {
  const route = await routeFor(
    ...([context, bench, "raw", table("raw", ", kind String, state UInt64")] as const),
    "CREATE TABLE $.t (state UInt64, sign Int8) ENGINE = CollapsingMergeTree(sign) ORDER BY state",
    view("t", "SELECT state, if(kind = 'cancel', -1, 1) AS sign FROM $.raw"),
  );
  await route.deliver(
    "raw",
    sales(1, 3, (id) => ({ kind: "new", state: id })),
  );
  await route.deliver(
    "raw",
    sales(4, 4, () => ({ kind: "cancel", state: 1 })),
  );
  await route.run("OPTIMIZE TABLE $.t FINAL");
  const healthy = await runOnRoute(route);
  context.expect([healthy.outcome, rulesOfHops(healthy)]).toEqual(["all-accounted-for", []]);
  await route.run("DETACH TABLE $.to_t");
  await route.deliver(
    "raw",
    sales(5, 5, (id) => ({ kind: "new", state: id })),
  );
  await route.run("ATTACH TABLE $.to_t");
  context.expect(placesIn(await runOnRoute(route), "lost")).toEqual(["0:4"]);
});
