import { expect, test } from "vitest";
import { order } from "@/lab";
import { truncateLogs } from "@/lab/harness/log-horizon";
import { DAY_MS } from "@/lab/harness/orders";
import type { Produced } from "@/lab/harness/pipeline";
import { Bench } from "./support/bench";
import { batch, OwnWriter, rowLike, rowOf } from "./support/own-writer";
import { countsOf, findingsOf, placesIn } from "./support/run";

const bench = new Bench({ oneNode: true });
const WITHOUT_TIME = { pipeline: { eventTime: undefined } };

/** The same id and time, and other values. */
const strangerTo = (record: Produced): string => rowLike({ ...record, fields: { customer: "other", currency: "XXX" } });

/** As a consumer whose inserts name no offsets. */
async function writePlainly(writer: OwnWriter, rows: string[]): Promise<void> {
  await writer.insert(rows);
  await writer.commit();
}

test("another topic's rows with the same ids are no duplicates, and a copy among them is not passed over", async () => {
  const writer = await OwnWriter.start(bench, "shared-table");
  const records = await writer.deliver(batch(4));
  await writer.insert(records.map(strangerTo));
  const shared = await writer.run();
  expect([shared.outcome, countsOf(shared)]).toEqual(["all-accounted-for", { total: 4, present: 4 }]);

  await writer.insert(records.slice(0, 1).map(rowOf));
  expect(countsOf(await writer.run())).toEqual({ total: 4, present: 3, unknown: 1 });
});

test("with no event time and no token, an older row does not pass for a dropped record", async () => {
  const writer = await OwnWriter.start(bench, "older-row");
  const records = await writer.pipeline.produce(batch(6));
  const shouted = (record: Produced): string => rowOf(record).replace(/"c-/, '"C-');
  await writePlainly(writer, [...records.slice(0, 5).map(shouted), ...records.slice(5).map((one) => strangerTo(one))]);
  // The consumer changes `customer` in every record, which speaks against none.
  expect(countsOf(await writer.run(WITHOUT_TIME))).toEqual({ total: 6, present: 5, unknown: 1 });
});

test("what a plain consumer leaves out by kind is unknown until `skips` names it, and a range that it loses is lost", async () => {
  const writer = await OwnWriter.start(bench, "filtering");
  const types = Array.from({ length: 20 }, (_, index) => (index % 4 === 1 ? "heartbeat" : "order"));
  const records = await writer.pipeline.produce(types.map((type) => order(0, { fields: { type } })));
  const kept = records.filter(({ fields, offset }) => fields?.type === "order" && offset !== 10n && offset !== 11n);
  await writePlainly(writer, kept.map(rowOf));

  const unsaid = await writer.run();
  expect(countsOf(unsaid)).toEqual({ total: 20, present: 13, lost: 2, unknown: 5 });
  expect(findingsOf(unsaid, "consumer").find(({ rule }) => rule === "consumer.maybe-filtered")?.detail).toContain(
    "`type`",
  );
  const skips = { field: "type", values: "heartbeat" };
  expect(countsOf(await writer.run({ pipeline: { skips } }))).toEqual({ total: 20, present: 13, lost: 2, byDesign: 5 });
});

test.each([1, -1, Date.now() + 400 * DAY_MS])(
  "records that are all stamped %i give no green, and can be checked by offset",
  async (stamp) => {
    const topicConfig = { "retention.ms": "-1", "message.timestamp.after.max.ms": "9223372036854775807" };
    const writer = await OwnWriter.start(bench, "undated", undefined, topicConfig);
    const records = await writer.pipeline.produce(batch(6, { eventTimeMs: Date.now() }), () => stamp);
    await writer.insert(records.slice(0, 2).map(rowOf), records.slice(0, 2));
    await writer.insert(records.slice(4).map(rowOf), records.slice(4));
    await writer.commit();

    const byTime = await writer.run();
    expect(byTime.outcome).toBe("cannot-tell");
    const offsets = /--offsets (\S+)`/.exec(findingsOf(byTime, "kafka")[0]?.nextStep ?? "")?.[1];
    expect(countsOf(await writer.run({ offsets }))).toEqual({ total: 6, present: 4, lost: 2 });
  },
);

test("with the logs gone, the rows of a dropped partition are not called lost", { tags: "long" }, async () => {
  const writer = await OwnWriter.start(bench, "dropped-day");
  const yesterdayMs = Date.now() - DAY_MS;
  await writer.deliver(batch(3, { eventTimeMs: yesterdayMs }));
  await writer.deliver(batch(3));
  const day = new Date(yesterdayMs).toISOString().slice(0, 10).replaceAll("-", "");
  await bench.lab.clickhouse.run(`ALTER TABLE ${writer.pipeline.qualifiedTable} DROP PARTITION ${day}`);
  await truncateLogs(bench.lab);
  expect(countsOf(await writer.run())).toEqual({ total: 6, present: 3, unknown: 3 });
});

test("a row with the same id and time is not the record's if it has another's values", async () => {
  const writer = await OwnWriter.start(bench, "same-second");
  const fields = { customer: "ann", sku: "MUG", quantity: 1, currency: "EUR" };
  const [first, second] = [order(0, { eventTimeMs: Date.now() }), order(0, { eventTimeMs: Date.now() })];
  const amounts = [10, 20].map((cents) => ({ ...first, fields: { ...fields, amount_cents: cents } }));
  const records = await writer.pipeline.produce([...amounts, { ...second, fields }, ...batch(3)]);
  const rows = records.map((record, index) => (index === 2 ? strangerTo(record) : rowOf(record)));
  // The first is written twice and the second never.
  await writePlainly(writer, rows.with(1, rows[0] ?? ""));
  const run = await writer.run();
  expect([run.outcome, placesIn(run, "unknown")]).toEqual(["cannot-tell", ["0:1", "0:2"]]);
});

test("the row of a later update, with the same id and time, does not pass for a dropped record", async () => {
  const writer = await OwnWriter.start(bench, "later-update");
  const fields = { customer: "ann", sku: "MUG", quantity: 1, currency: "EUR" };
  const event = order(0, { eventTimeMs: Date.now() });
  const versionOf = (cents: number) => ({ ...event, fields: { ...fields, amount_cents: cents } });
  const records = await writer.pipeline.produce([...batch(2), versionOf(10), ...batch(1)]);
  await writer.insert(records.toSpliced(2, 1).map(rowOf));
  const { window } = writer;
  const update = await writer.pipeline.produce([versionOf(20)], () => Date.parse(window.to));
  await writePlainly(writer, update.map(rowOf));
  const run = await writer.run({}, window);
  expect([countsOf(run), placesIn(run, "unknown")]).toEqual([{ total: 4, present: 3, unknown: 1 }, ["0:2"]]);
});

test("a skipped record that has another's id leaves that one its row", async () => {
  const writer = await OwnWriter.start(bench, "skipped-same-id");
  const event = order(0, { eventTimeMs: Date.now() });
  const records = await writer.pipeline.produce(["heartbeat", "order"].map((type) => ({ ...event, fields: { type } })));
  await writePlainly(writer, records.slice(1).map(rowOf));
  const run = await writer.run({ pipeline: { skips: { field: "type", values: "heartbeat" } } });
  expect([run.outcome, countsOf(run)]).toEqual(["all-accounted-for", { total: 2, present: 1, byDesign: 1 }]);
});

test("where the table keeps one version, a dropped update with its row's time is not present, nor sent over a newer one", async () => {
  const writer = await OwnWriter.start(bench, "same-time-update", "ENGINE = ReplacingMergeTree ORDER BY id");
  const fields = { customer: "ann", sku: "MUG", quantity: 1, currency: "EUR" };
  const event = order(0, { eventTimeMs: Date.now() });
  const versionOf = (cents: number, of = event) => ({ ...of, fields: { ...fields, amount_cents: cents } });
  await writer.deliver([versionOf(10)]);
  const other = order(0);
  const [update] = await writer.pipeline.produce([versionOf(20), versionOf(1, other)]);
  await writer.deliver(batch(1));
  const window = { ...writer.window, from: new Date(update?.timestampMs ?? 0).toISOString() };
  const run = await writer.run({}, window);
  expect([placesIn(run, "unknown"), placesIn(run, "lost")]).toEqual([["0:1"], ["0:2"]]);

  await writer.pipeline.produce([versionOf(2, other)]);
  expect(placesIn(await writer.run({}, window), "pending")).toEqual(["0:2"]);
});

test("in a large window, another record's row does not pass for a dropped record's", async () => {
  const writer = await OwnWriter.start(bench, "bulk-strangers");
  const records = await writer.pipeline.produce(batch(60));
  const strangers = records.slice(40, 42).map(strangerTo);
  await writePlainly(writer, [...records.toSpliced(40, 1).map(rowOf), ...strangers]);
  const run = await writer.run({ pipeline: { limits: { fullCheckRecords: 1 } } });
  expect(countsOf(run)).toEqual({ total: 60, present: 59, unknown: 1 });
});

test("in a large window, another writer's copy of a record that no sample takes is seen", async () => {
  const writer = await OwnWriter.start(bench, "other-writer");
  const records = await writer.deliver(batch(3000));
  for (let more = 0; more < 3; more++) await writer.deliver(batch(3000));
  await writer.insert(records.slice(30, 31).map(rowOf));
  const run = await writer.run({ pipeline: { limits: { fullCheckRecords: 1 } } });
  expect(countsOf(run)).toEqual({ total: 12_000, present: 12_000, duplicates: 1 });
});
