import { describe, expect, test } from "vitest";
import { untilServed } from "@/lab/clients/kafka";
import { orderColumns } from "@/lab/harness/orders";
import { waitFor } from "@/lab/wait";
import { Bench } from "./support/bench";
import { batch, OwnWriter, rowLike, rowOf } from "./support/own-writer";
import { countsOf, findingsOf, runOn } from "./support/run";

// Each of these has an insert in the logs that seems to vouch for records which it did not write, or not as they are.

const bench = new Bench({ oneNode: true });
const NO_IDENTITY = { pipeline: { identity: undefined, eventTime: undefined } };

test("a record with no id is unknown, though its batch was written", async () => {
  const writer = await OwnWriter.start(bench, "no-id");
  const orders = [...batch(4), ...batch(2).map((order) => ({ ...order, id: "null" }))];
  await writer.deliver(orders);
  const run = await writer.run();
  expect([run.outcome, countsOf(run)]).toEqual(["cannot-tell", { total: 6, present: 4, unknown: 2 }]);
});

test("where the table has none of the ids, the logs do not overrule it", async () => {
  const writer = await OwnWriter.start(bench, "zero-ids");
  await writer.deliver(batch(5), (records) => records.map((record) => rowLike({ ...record, id: "0" })));
  expect(countsOf(await writer.run())).toEqual({ total: 5, unknown: 5 });
});

test("the inserts of an earlier topic do not vouch for one that has grown past them", async () => {
  const writer = await OwnWriter.start(bench, "grown-past");
  const { lab, names } = writer.pipeline;
  await writer.deliver(batch(20));
  const insertedMs = Date.now();
  await lab.admin.deleteTopics({ topics: [names.topic] });
  await waitFor("the topic to go", async () => !(await lab.admin.listTopics()).includes(names.topic));
  await lab.admin.createTopics({ topics: [{ topic: names.topic, numPartitions: 1 }], waitForLeaders: false });
  await untilServed(lab.admin, names.topic);
  await waitFor("more than a clock's skew to pass", () => Date.now() > insertedMs + 1500);
  await writer.pipeline.produce(batch(20));
  await writer.deliver(batch(10));
  expect(countsOf(await writer.run())).toEqual({ total: 30, present: 10, lost: 20 });
  expect(countsOf(await writer.run(NO_IDENTITY))).toEqual({ total: 30, present: 10, unknown: 20 });
});

test("another topic that a router gives the same name does not vouch for this one", async () => {
  const other = await bench.topic("namesake");
  const pipeline = await bench.pipeline("routed", { partitions: 1, eventTime: () => Date.UTC(2026, 0, 1) });
  const { topic, table, group } = pipeline.names;
  await pipeline.configureConnector({
    connector: {
      topics: `${topic},${other}`,
      transforms: "route",
      "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
      "transforms.route.regex": ".*",
      "transforms.route.replacement": table,
    },
  });
  const from = new Date().toISOString();
  const messages = batch(5).map(({ id }) => ({ value: `{"id":${id},"ts":"2026-01-01T00:00:00Z"}` }));
  await bench.lab.producer.send({ topic: other, messages });
  await waitFor("the other topic's batch to be committed", async () => {
    const [own] = await bench.lab.admin.fetchOffsets({ groupId: group, topics: [other] });
    return own?.partitions[0]?.offset === "5";
  });
  await pipeline.deliver(batch(5));
  await pipeline.deliver(batch(3));
  const subject = { pipeline, window: { from, to: new Date().toISOString() } };
  expect(countsOf(await runOn(subject))).toEqual({ total: 8, present: 3, lost: 5 });
  expect(countsOf(await runOn(subject, NO_IDENTITY))).toEqual({ total: 8, unknown: 8 });
});

describe("more rows than offsets", () => {
  test("in one insert are the consumer's copies, and unknown without ids", async () => {
    const writer = await OwnWriter.start(bench, "piled-up");
    await writer.deliver(batch(4));
    await writer.deliver(batch(3), (records) => [...records, ...records, ...records].map(rowOf));
    const run = await writer.run();
    expect(countsOf(run)).toEqual({ total: 7, present: 7, duplicates: 6 });
    expect(findingsOf(run, "insert")[0]?.summary).toBe("The consumer sent 6 duplicate rows within a batch");
    expect(findingsOf(run, "partition")).toEqual([]);
    expect(countsOf(await writer.run(NO_IDENTITY))).toEqual({ total: 7, present: 4, unknown: 3 });
  });

  test("are no copies where a view made them, with a token or without", async () => {
    const writer = await OwnWriter.start(bench, "fan-out");
    const { pipeline } = writer;
    const landing = `${pipeline.qualifiedTable}_in`;
    await pipeline.onEveryNode(`CREATE TABLE ${landing} (${orderColumns("UTC")}) ENGINE = Null`);
    await pipeline.onEveryNode(`CREATE MATERIALIZED VIEW ${landing}_view TO ${pipeline.qualifiedTable}
      AS SELECT * REPLACE (item AS sku) FROM ${landing} ARRAY JOIN ['a', 'b', 'c'] AS item`);
    const sink = { connection: "warehouse", database: pipeline.names.database, table: `${pipeline.names.table}_in` };
    const records = await pipeline.produce(batch(4));
    await writer.insert(records.map(rowOf), records, landing);
    await writer.commit();
    expect(countsOf(await writer.run({ pipeline: { sink } }))).toEqual({ total: 4, present: 4 });

    await writer.insert((await pipeline.produce(batch(2))).map(rowOf), [], landing);
    await writer.commit();
    expect(countsOf(await writer.run({ pipeline: { sink } }))).toEqual({ total: 6, present: 6 });
  });
});

test("ids that the sorting key folds into one row are removed, and not expected to be", async () => {
  const writer = await OwnWriter.start(bench, "folded", "ENGINE = ReplacingMergeTree ORDER BY sku");
  await writer.deliver([...batch(4, { fields: { sku: "a" } }), ...batch(4, { fields: { sku: "b" } })]);
  const run = await writer.run();
  expect(countsOf(run)).toEqual({ total: 8, present: 2, removed: 6 });
  expect(run.verdict.headline).toBe("6 records were written and folded into rows with other ids.");
});

test("a change that loses to an earlier one with a higher version is not present", async () => {
  const writer = await OwnWriter.start(bench, "outranked", "ENGINE = ReplacingMergeTree(amount_cents) ORDER BY id");
  const { pipeline } = writer;
  const orders = batch(4, { eventTimeMs: Date.now() });
  const change = (quantity: number, versionOf: (index: number) => number) =>
    writer.deliver(
      orders.map((one) => ({
        ...one,
        fields: { customer: "c", sku: "s", currency: "EUR", quantity, amount_cents: undefined },
      })),
      (records) =>
        records.map((one, index) => rowLike({ ...one, fields: { ...one.fields, amount_cents: versionOf(index) } })),
    );
  await change(1, () => 20);
  await change(2, (index) => (index === 0 ? 10 : 30));
  await pipeline.lab.clickhouse.run(`OPTIMIZE TABLE ${pipeline.qualifiedTable} FINAL`);
  expect(countsOf(await writer.run())).toEqual({ total: 8, present: 3, byDesign: 4, unknown: 1 });
});

test("a window with no records is not green while the table cannot be read", async () => {
  const writer = await OwnWriter.start(bench, "quiet");
  await writer.commit();
  const run = await writer.run({ clickhouse: { password: "not-it" } });
  expect([run.outcome, run.verdict.headline]).toEqual([
    "cannot-tell",
    "Rowtrace cannot tell, because the table could not be read.",
  ]);
});

test("a stopped connector is not green in a window with no records", async () => {
  const pipeline = await bench.pipeline("stopped", { partitions: 1 });
  await bench.lab.connect.request("PUT", `/connectors/${pipeline.names.connector}/pause`);
  await pipeline.waitForTask("PAUSED");
  const window = { from: new Date(Date.now() - 60_000).toISOString(), to: new Date().toISOString() };
  const run = await runOn({ pipeline, window });
  expect([run.outcome, run.verdict.stage]).toEqual(["stage-failing", "connector"]);
});
