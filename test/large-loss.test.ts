import { expect, test } from "vitest";
import { order, UNPARSABLE } from "@/lab";
import { replayOf } from "@/lab/harness/orders";
import { whileStopped } from "@/lab/harness/sink-control";
import { runSchema, type Run } from "@/lib/model/run";
import { Bench } from "./support/bench";
import { configFor, PIPELINE_ID } from "./support/config";
import { Installation } from "./support/installation";
import { BY_DAY, NO_IDENTITY, NOW, routeFor, runOnRoute, sales } from "./support/route";
import { countsOf, evidenceTitled, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });

/** All but the run's id, which its commands name. */
const conclusionOf = ({
  id,
  verdict,
  accounting,
  ranges,
  recovery,
  timeline,
  triage,
  plan,
  missingAmount,
}: Run): unknown =>
  JSON.parse(
    JSON.stringify(
      { verdict, accounting, ranges, recovery, timeline, triage, plan, missingAmount },
      (key, value: unknown) => (key === "evidence" ? undefined : value),
    ).replaceAll(id, ""),
  );

test.for([
  ["dropped", { connector: { "errors.tolerance": "all" } }, "lost"],
  ["dead-lettered", { deadLetters: true }, "deadLettered"],
] as const)(
  "a range of %s records is told the same, whether or not they are all held",
  { tags: "long" },
  async ([, options, bucket]) => {
    const pipeline = await bench.pipeline("range", options);
    const batch = Array.from({ length: 200 }, (_, at) => order(2, at === 120 ? { fields: UNPARSABLE } : {}));
    const window = await pipeline.window(async () => {
      await pipeline.deliver(batch);
    });
    const refused = pipeline.produced.filter(({ id }) => batch.some((one) => one.id === id));
    const both = async (expected: Record<string, number>): Promise<void> => {
      await bench.lab.clickhouse.flushLogs();
      const impact = { amount: { field: "amount_cents", unit: "EUR" } };
      const held = await runOn({ pipeline, window }, { pipeline: { impact } });
      const counted = await runOn({ pipeline, window }, { pipeline: { impact, limits: { fullCheckRecords: 1 } } });
      expect(countsOf(held)).toMatchObject(expected);
      expect(conclusionOf(counted)).toEqual(conclusionOf(held));
      expect(counted.records.length).toBeLessThan(held.records.length);
    };
    await both({ [bucket]: 200 });

    await pipeline.deliver(refused.slice(20, 60).map(replayOf));
    await whileStopped(pipeline, async () => {
      await pipeline.produce(refused.slice(80, 83).map(replayOf));
      await both({ [bucket]: 157, pending: 3 });
    });
  },
);

const PLACED = "id UInt64, ts DateTime('UTC'), p UInt16, o UInt64";
const BY_OFFSETS = { ...NO_IDENTITY, offsets: { partition: "p", offset: "o" } };
const placed = (first: number, last: number) => sales(first, last, (id) => ({ p: 0, o: id }));

test("offset columns decide a window that is larger than a run may hold", { tags: "long" }, async (context) => {
  const route = await routeFor(context, bench, "sales", `CREATE TABLE $.sales (${PLACED}) ${BY_DAY}`);
  await route.deliver("sales", sales(0, 9999), []);
  await route.insert("sales", [...placed(0, 62), ...placed(65, 5000), ...placed(5000, 8191), ...placed(8193, 9999)]);
  const run = await runOnRoute(route, {
    ...BY_OFFSETS,
    limits: { fullCheckRecords: 1, maxRecords: 5000, stalledAfter: "1ms" },
  });

  expect(countsOf(run)).toEqual({ total: 10_000, present: 9997, lost: 3, duplicates: 1 });
  expect(run.ranges.map(({ firstOffset, lastOffset }) => `${firstOffset}-${lastOffset}`)).toEqual([
    "63-64",
    "8192-8192",
  ]);
});

test("other records' rows under the same offsets vouch for none", { tags: "long" }, async (context) => {
  const route = await routeFor(context, bench, "sales", `CREATE TABLE $.sales (${PLACED}) ${BY_DAY}`);
  await route.deliver("sales", sales(0, 9999), []);
  await route.insert(
    "sales",
    placed(0, 9999).map((row) => ({ ...row, id: 77_777 })),
  );

  expect(countsOf(await runOnRoute(route, { ...BY_OFFSETS, limits: { fullCheckRecords: 1 } }))).toEqual({
    total: 10_000,
    unknown: 10_000,
  });

  await route.insert("sales", [...placed(0, 5055), ...placed(5120, 9999)]);
  const { accounting } = await runOnRoute(route, { ...BY_OFFSETS, limits: { fullCheckRecords: 1 } });
  expect(accounting).toMatchObject({ present: 9936, unknown: 64 });
});

test.for([
  ["all of a gap", 5070, 5080],
  ["the middle of a gap", 5075, 5077],
] as const)(
  "rows of the topic's earlier life that fill %s vouch for none",
  { tags: "long" },
  async ([, first, last], context) => {
    const route = await routeFor(context, bench, "sales", `CREATE TABLE $.sales (${PLACED}) ${BY_DAY}`);
    await route.deliver("sales", sales(0, 9999), []);
    const earlier = placed(first, last).map((row) => ({ ...row, id: 77_777, ts: NOW - 600 }));
    await route.insert("sales", [...placed(0, 5069), ...earlier, ...placed(5081, 9999)]);
    const { accounting } = await runOnRoute(route, { ...BY_OFFSETS, limits: { fullCheckRecords: 1 } });
    expect(accounting?.present).toBe(9989);
  },
);

test("a Kafka table's offsets are followed through its view", { tags: "long" }, async (context) => {
  const route = await routeFor(context, bench, "sales", `CREATE TABLE $.sales (${PLACED}) ${BY_DAY}`);
  await route.consume(
    "id UInt64, ts DateTime('UTC')",
    "kafka_format = 'JSONEachRow'",
    "CREATE MATERIALIZED VIEW $.to_sales TO $.sales AS SELECT id, ts, _partition AS p, _offset AS o FROM $.queue WHERE id != 7001",
  );
  await route.produce(sales(0, 9999));
  await route.settle();
  const run = await runOnRoute(route, { ...NO_IDENTITY, limits: { fullCheckRecords: 1, maxRecords: 5000 } });

  expect([run.outcome, countsOf(run)]).toEqual(["all-accounted-for", { total: 10_000, present: 9999, byDesign: 1 }]);
  expect(evidenceTitled(run, "Offsets that have one row").error).toBeNull();
});

test("a run that would outgrow its heap leaves the rest unknown, and says so", { tags: "long" }, async (context) => {
  const route = await routeFor(
    context,
    bench,
    "sales",
    `CREATE TABLE $.sales (id UInt64, ts DateTime('UTC')) ${BY_DAY}`,
  );
  await route.deliver("sales", sales(1, 20_000), []);
  await route.deliver("sales", sales(20_001, 20_001));
  await bench.lab.clickhouse.flushLogs();
  const config = configFor(route, { pipeline: { consumer: { group: route.names.group } } });
  const { from, to } = route.window;
  const small = new Installation(config, { NODE_OPTIONS: "--max-old-space-size=128" });
  const { stdout } = await small.run("investigate", "--pipeline", PIPELINE_ID, "--from", from, "--to", to, "--json");

  const { unknown = 0, lost = 0, present = 0 } = countsOf(runSchema.parse(JSON.parse(stdout)));
  expect([unknown > 0, unknown + lost + present, present <= 1]).toEqual([true, 20_001, true]);
  expect(stdout).toContain("which Node's heap bounds too");
});

test("a filter of one kind of record does not explain a large loss beside it", { tags: "long" }, async (context) => {
  const table = `CREATE TABLE $.sales (id UInt64, ts DateTime('UTC'), amount UInt32) ${BY_DAY}`;
  const route = await routeFor(context, bench, "sales", table);
  const records = sales(1, 900, (id) => ({ amount: 10, kind: id % 10 === 5 ? "heartbeat" : "sale" }));
  const rows = records.filter(({ kind }, index) => kind === "sale" && (index < 300 || index >= 600));
  await route.deliver("sales", records, []);
  await route.insert("sales", rows);
  const limits = { fullCheckRecords: 1, stalledAfter: "1ms" };
  const run = await runOnRoute(route, { consumer: { group: route.names.group }, limits });
  expect(countsOf(run)).toEqual({ total: 900, present: 540, lost: 270, unknown: 90 });
});

test("lost records are shown, however many were read before them", { tags: "long" }, async (context) => {
  const table = `CREATE TABLE $.sales (id UInt64, ts DateTime('UTC'), amount UInt32) ${BY_DAY}`;
  const route = await routeFor(context, bench, "sales", table);
  const records = sales(1, 10_100);
  await route.deliver("sales", records, []);
  await route.insert("sales", records.toSpliced(10_050, 1));
  const run = await runOnRoute(route, { consumer: { group: route.names.group }, limits: { stalledAfter: "1ms" } });
  expect(run.records.find(({ id }) => id === "10051")?.value).toBe(JSON.stringify(records[10_050]));
});
