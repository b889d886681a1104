import { test } from "vitest";
import { Bench } from "./support/bench";
import { BY_DAY, routeFor, runOnRoute, sales } from "./support/route";
import { countsOf, findingsOf } from "./support/run";

const bench = new Bench({ oneNode: true });
const tableOf = (columns: string): string => `CREATE TABLE $.t (id UInt64, ts DateTime('UTC'), ${columns}) ${BY_DAY}`;

/** Each column's type, and the JSON of a value that fits it. */
const FITTING = [
  ["Int8", "-128"],
  ["UInt64", "18446744073709551615"],
  ["Int256", '"-123456789012345678901234567890"'],
  ["UInt8", "true"],
  ["Float32", "16777217.123"],
  ["Float64", "1e-7"],
  ["Decimal(18, 4)", '"19.9000"'],
  ["Decimal(10, 2)", "0.30000000000000004"],
  ["Bool", "false"],
  ["String", `"${"é".repeat(400)}"`],
  ["String", '{"nested": [1, 2]}'],
  ["String", "1.50"],
  ["FixedString(8)", '"abc"'],
  ["LowCardinality(Nullable(String))", "null"],
  ["Enum8('a' = 1, 'b' = 2)", '"b"'],
  ["UUID", '"ABCDEF01-1A2B-4C3D-8E4F-00AA11BB22CC"'],
  ["IPv4", '"10.0.0.1"'],
  ["IPv6", '"::ffff:10.0.0.1"'],
  ["Date", '"2026-02-28"'],
  ["Date32", '"1950-01-01"'],
  ["DateTime('Asia/Shanghai')", '"2026-02-28T23:59:59.999-08:00"'],
  ["DateTime64(6)", "1772323199123456"],
  ["Array(Nullable(Int32))", "[1, null, -3]"],
  ["Array(String)", '["a", ""]'],
  ["Map(String, UInt8)", '{"a": 1}'],
  ["Tuple(a UInt8, b String)", '{"a": 1, "b": "x"}'],
  ["UInt32", "null"],
];

test.concurrent("a healthy table of many types raises no alarm", async (context) => {
  const columns = FITTING.map(([type], at) => `c${at} ${type}`).join();
  const more = "coupon String, unused UInt8, seen DateTime DEFAULT now(), twice UInt64 MATERIALIZED 2 * id";
  const route = await routeFor(context, bench, "t", tableOf(`${columns}, ${more}`));
  const fields = FITTING.map(([, value], at) => `"c${at}":${value}`).join();
  const optional = (id: number) => ({ twice: 0, ...(id % 3 === 0 && { coupon: "SPRING" }) });
  await route.deliver(
    "t",
    sales(1, 30, optional).map((sale) => `{${fields},${JSON.stringify(sale).slice(1)}`),
  );
  const run = await runOnRoute(route);
  context
    .expect([run.outcome, run.coverage.compared, findingsOf(run, "partition")])
    .toEqual(["all-accounted-for", 30, []]);
  context.expect(JSON.stringify(run)).not.toContain("SPRING");
});

test.concurrent("values that wrapped or were cut are counted by cause, and masked where asked", async (context) => {
  const { expect } = context;
  const route = await routeFor(context, bench, "t", tableOf("amount UInt16, price Decimal(10, 2)"));
  await route.deliver(
    "t",
    sales(1, 10, (id) => ({ price: id === 3 ? 19.999 : 5, ...(id > 8 && { amount: 70_000 }) })),
  );
  const [run, masked] = await Promise.all([runOnRoute(route), runOnRoute(route, { masked: ["amount"] })]);
  expect([run.outcome, countsOf(run)]).toEqual(["rows-wrong", { total: 10, present: 10, altered: 3 }]);
  expect(findingsOf(run, "partition").map(({ detail }) => detail.split(" The column")[0])).toEqual([
    "Partition 0, offset 8 has `70000`, and its row has `4464`.",
    "Partition 0, offset 2 has `19.999`, and its row has `19.99`.",
  ]);
  expect(countsOf(masked)).toEqual(countsOf(run));
  expect(JSON.stringify(masked)).toContain("19.999");
  expect(JSON.stringify(masked)).not.toMatch(/\b(70000|4464)\b/);
});

test.concurrent("a field that was renamed before the window shows against older records", async (context) => {
  const route = await routeFor(context, bench, "t", tableOf("amount UInt32"));
  const renamed = (id: number) => ({ amount: undefined, total: id });
  await route.deliver("t", [...sales(1, 10), ...sales(11, 15, renamed)]);
  await route.startWindow();
  await route.deliver("t", sales(16, 20, renamed));
  const run = await runOnRoute(route);
  context.expect(countsOf(run)).toEqual({ total: 5, present: 5, altered: 5 });
  context.expect(run.verdict.detail).toContain("Such records have `total` instead.");
});

test.concurrent("text that a view parses to zero is altered, and a column that it converts is not", async (context) => {
  const route = await routeFor(
    context,
    bench,
    "t",
    "CREATE TABLE $.raw (id UInt64, ts DateTime('UTC'), amount String, cents UInt32) ENGINE = Null",
    tableOf("amount UInt32, cents UInt32"),
    "CREATE MATERIALIZED VIEW $.v TO $.t AS SELECT id, ts, toUInt32OrZero(amount) AS amount, intDiv(cents, 100) AS cents FROM $.raw",
  );
  await route.deliver(
    "raw",
    sales(1, 10, (id) => ({ amount: id === 5 ? "12,50" : "7", cents: 40 * id })),
  );
  const run = await runOnRoute(route);
  context.expect(countsOf(run)).toEqual({ total: 10, present: 10, altered: 1 });
  context
    .expect(findingsOf(run, "partition").map(({ rule }) => rule))
    .toEqual(["partition.altered", "partition.converted"]);
});
