// @module-tag long
import fs from "node:fs";
import path from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { batchOfThree, bystanders, order, orders, UNPARSABLE } from "@/lab";
import { readTopic } from "@/lab/clients/kafka";
import { DAY_MS } from "@/lab/harness/orders";
import { whileStopped } from "@/lab/harness/sink-control";
import { waitFor } from "@/lab/wait";
import type { Plan } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { Bench, type Incident } from "./support/bench";
import { configFor } from "./support/config";
import { terminal } from "./support/kafka-commands";
import { OwnWriter, rowOf } from "./support/own-writer";
import { countsOf, placesIn, placesOf, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });
const NO_IDENTITY = { pipeline: { identity: undefined, eventTime: undefined } };
const TOLERANT = { "errors.tolerance": "all" };

function planIn(run: Run): Plan {
  if (!run.plan) throw new Error(`The run has no plan: ${run.verdict.headline}`);
  return run.plan;
}

async function consumed({ pipeline }: Incident): Promise<void> {
  await waitFor("the replay to be committed", async () => {
    const ends = await bench.lab.admin.fetchTopicOffsets(pipeline.names.topic);
    const committed = await pipeline.committedOffsets();
    return ends.every(({ partition, high }) => high === "0" || committed.get(partition) === BigInt(high));
  });
  await bench.lab.clickhouse.flushLogs();
}

/** One row for each record of the batch, and no more. */
async function expectRepaired(incident: Incident): Promise<void> {
  const { pipeline, batch } = incident;
  await consumed(incident);
  const ids = batch.map(({ id }) => id).sort();
  const sql = `SELECT id FROM ${pipeline.qualifiedTable} WHERE id IN (${ids.join()}) ORDER BY id`;
  expect((await bench.lab.clickhouse.rows<{ id: string }>(sql)).map(({ id }) => id)).toEqual(ids);
}

const untilNow = (incident: Incident): Incident => ({
  ...incident,
  window: { ...incident.window, to: new Date().toISOString() },
});

describe.each([
  ["dropped", {}, "lost"],
  ["dead-lettered", { deadLetters: true }, "deadLettered"],
] as const)("a batch that was %s", (label, options, bucket) => {
  test("comes back whole, and once, though the plan is followed twice", async () => {
    const incident = await bench.refusedBatch(label, options);
    const run = await runOn(incident);
    const plan = planIn(run);
    expect(plan.records.map(({ id }) => id)).toEqual(incident.batch.map(({ id }) => id));
    expect(plan.ranges).toMatchObject([{ partition: 2, firstOffset: "5", lastOffset: "7", bucket, source: "topic" }]);
    expect(plan.suspects).toMatchObject([{ offset: "6", column: "quantity", certainty: "inferred" }]);
    expect(plan.steps.find(({ kind }) => kind === "mend")?.detail).toContain(":2:6`");

    const { follow, mend } = terminal(configFor(incident.pipeline));
    if (bucket === "lost") await follow(run, "stop-loss");
    await follow(run, "save");
    mend();
    await whileStopped(incident.pipeline, async () => {
      await follow(run, "replay", "replay");
      expect(await runOn(incident)).toMatchObject({ outcome: "delayed", accounting: { pending: 3 } });
    });
    await consumed(incident);
    await follow(run, "save", "replay", "verify");

    await expectRepaired(incident);
    const withReplay = await runOn(untilNow(incident));
    expect([withReplay.outcome, withReplay.plan?.steps ?? []]).toEqual(["all-accounted-for", []]);
  });
});

test("a replay that fails again counts once, and the same plan then sends it again", async () => {
  const incident = await bench.refusedBatch("failed-replay");
  const run = await runOn(incident);
  const { follow, mend } = terminal(configFor(incident.pipeline));
  await follow(run, "save", "replay");
  await consumed(incident);
  expect(countsOf(await runOn(untilNow(incident)))).toMatchObject({ lost: 3, byDesign: 3 });

  mend();
  await follow(run, "replay");
  await expectRepaired(incident);
});

test("a replay that someone sent twice by hand shows as duplicates, in any window", async () => {
  const incident = await bench.refusedBatch("sent-twice");
  const { pipeline, batch } = incident;
  const mended = batch.map(({ id: key, value }) => ({
    key,
    partition: 2,
    value: String(value).replace('"2 boxes"', "2"),
  }));
  const from = new Date().toISOString();
  for (let time = 0; time < 2; time++) await bench.lab.producer.send({ topic: pipeline.names.topic, messages: mended });
  await consumed(incident);
  const whole = untilNow(incident);
  for (const window of [incident.window, whole.window, { ...whole.window, from }])
    expect(await runOn({ pipeline, window })).toMatchObject({ outcome: "rows-wrong", accounting: { duplicates: 3 } });
});

test("a replay that a running consumer has committed, and has yet to write, is on its way", async () => {
  const writer = await OwnWriter.start(bench, "buffered-replay");
  const { pipeline } = writer;
  const { topic, group } = pipeline.names;
  const records = await pipeline.produce([order(0), order(0), order(0)]);
  await writer.insert(records.toSpliced(1, 1).map(rowOf));
  await writer.commit();
  const { window } = writer;
  expect(countsOf(await writer.run({}, window))).toEqual({ total: 3, present: 2, lost: 1 });

  const messages = records.slice(1, 2).map(({ id: key, value }) => ({ key, value, partition: 0 }));
  await bench.lab.producer.send({ topic, messages });
  const consumer = bench.lab.kafka.consumer({ groupId: group, maxWaitTimeInMs: 100 });
  onTestFinished(() => consumer.disconnect());
  await consumer.subscribe({ topic });
  await consumer.run({ eachMessage: () => Promise.resolve() });
  await waitFor("the replay to be committed", async () => (await pipeline.committedOffsets()).get(0) === 4n);
  expect(countsOf(await writer.run({}, window))).toEqual({ total: 3, present: 2, pending: 1 });
});

test("a record whose time was mended for its replay is not sent again", async () => {
  const writer = await OwnWriter.start(bench, "mended-time");
  const [fields, nowMs] = [{ customer: "ann", sku: "MUG", quantity: 1, currency: "EUR", amount_cents: 5 }, Date.now()];
  const mistimed = order(0, { fields, eventTimeMs: nowMs + 400 * DAY_MS });
  const records = await writer.pipeline.produce([order(0), mistimed, order(0)]);
  await writer.insert(records.toSpliced(1, 1).map(rowOf));
  await writer.commit();
  const { window } = writer;
  expect(placesIn(await writer.run({}, window), "lost")).toEqual(["0:1"]);

  await writer.insert((await writer.pipeline.produce([{ ...mistimed, eventTimeMs: nowMs }])).map(rowOf));
  await writer.commit();
  for (const run of [await writer.run({}, window), await writer.run()])
    expect([placesIn(run, "lost"), run.plan?.files ?? []]).toEqual([[], []]);
});

test("a record whose id was mended in the saved file is not sent again", async () => {
  const pipeline = await bench.pipeline("mended-id", { connector: TOLERANT });
  const [refused, taken] = [order(0), order(0)];
  await bench.lab.clickhouse.run(
    `ALTER TABLE ${pipeline.qualifiedTable} ADD CONSTRAINT known CHECK id != ${refused.id}`,
  );
  const window = await pipeline.window(async () => {
    await pipeline.deliver([refused]);
    await pipeline.deliver([order(0)]);
  });
  const incident = { pipeline, window, batch: [] };
  const run = await runOn(incident);
  const { folder, follow } = terminal(configFor(pipeline));
  await follow(run, "save");
  const file = path.join(folder, planIn(run).files?.[0]?.name ?? "");
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replaceAll(refused.id, taken.id));
  await follow(run, "replay");
  await consumed(incident);

  await expect(follow(run, "replay")).rejects.toThrow(/0 records to send.*sent again later/s);
  expect(
    await bench.lab.clickhouse.rows(`SELECT id FROM ${pipeline.qualifiedTable} WHERE id = ${taken.id}`),
  ).toHaveLength(1);
});

test("with no identity in its sorting key, no command replays into a table that keeps one row of a key", async () => {
  const engine = "ENGINE = ReplacingMergeTree ORDER BY id";
  const incident = await bench.refusedBatch("replacing-blind", { engine });
  const plan = planIn(await runOn(incident, NO_IDENTITY));
  expect(plan.steps.map(({ title }) => title)).toContain("Check 3 records against newer rows first");
  expect(plan.files).toEqual([]);
  expect(planIn(await runOn(incident)).files).toHaveLength(1);
  const identity = { field: "customer", column: "customer" };
  expect((await runOn(incident, { pipeline: { identity } })).plan?.files ?? []).toEqual([]);
});

test("a saved record is not sent once its key has a newer value in a compacted topic", async () => {
  const topicConfig = { "cleanup.policy": "compact" };
  const incident = await bench.refusedBatch("compacted", { topicConfig });
  const { pipeline, batch } = incident;
  const run = await runOn(incident);
  const { follow, mend } = terminal(configFor(pipeline));
  await follow(run, "save");
  mend();
  await pipeline.deliver([{ ...order(2), key: batch[0]?.id }]);
  await follow(run, "replay");

  await expectRepaired({ ...incident, batch: batch.slice(1) });
  const after = await runOn(incident);
  expect(placesIn(after, "lost")).toEqual(placesOf(batch.slice(0, 1)));
  expect(planIn(after).steps.map(({ title }) => title)).toContain("Insert 1 record into the table by hand");
});

test("a newer value keeps a record out of a replay, though an older missing one has the same bytes", async () => {
  const writer = await OwnWriter.start(bench, "there-and-back", undefined, { "cleanup.policy": "compact" });
  const fields = { customer: "c", sku: "s", quantity: 1, amount_cents: 1, currency: "EUR" };
  const locked = order(0, { eventTimeMs: Date.now(), fields });
  await writer.deliver([order(0)]);
  await writer.pipeline.produce([locked, { ...locked, fields: { ...fields, quantity: 2 } }]);
  await writer.deliver([locked]);
  const plan = planIn(await writer.run(NO_IDENTITY));
  expect(plan.steps.map(({ title }) => title)).toContain("Insert 1 record into the table by hand");
});

test("records that were saved in time are sent after Kafka has deleted them", async () => {
  const incident = await bench.refusedBatch("saved-in-time");
  const run = await runOn(incident);
  const { follow, mend } = terminal(configFor(incident.pipeline));
  await follow(run, "save");
  mend();
  const partitions = [{ partition: 2, offset: "8" }];
  await bench.lab.admin.deleteTopicRecords({ topic: incident.pipeline.names.topic, partitions });
  await follow(run, "replay");
  await expectRepaired(incident);
});

test("a later update of a record from a refused batch does not pass for its replay", async () => {
  const incident = await bench.refusedBatch("updated-later");
  const [first] = incident.batch;
  const value = String(first?.value).replace(/"amount_cents":\d+/, '"amount_cents":1');
  const timestamp = String(Date.parse(incident.window.to) + 2000);
  const messages = [{ key: first?.id, partition: 2, value, timestamp }];
  await bench.lab.producer.send({ topic: incident.pipeline.names.topic, messages });
  await consumed(incident);
  expect(countsOf(await runOn(incident))).toEqual({ total: 11, present: 8, lost: 2, unknown: 1 });
});

test("with no identity, a replay is not sent twice, and its records are no longer called lost", async () => {
  const incident = await bench.refusedBatch("no-identity");
  const run = await runOn(incident, NO_IDENTITY);
  const { follow, mend } = terminal(configFor(incident.pipeline, NO_IDENTITY));
  await follow(run, "save");
  mend();
  await follow(run, "replay");
  await consumed(incident);

  await expect(follow(run, "replay")).rejects.toThrow(/0 records to send.*sent again later/s);
  await expectRepaired(incident);
  expect(countsOf(await runOn(incident, NO_IDENTITY))).toEqual({ total: 11, present: 8, unknown: 3 });
});

test("after a partial send, only the rest is sent, with its keys and headers, and a tombstone is left out", async () => {
  const pipeline = await bench.pipeline("awkward-replay", { connector: TOLERANT });
  const headers = { trace: "it's $(a), b=c\n", é: "" };
  const sent = [
    order(2, { key: "a\tb\nc", headers }),
    order(2, { fields: null }),
    order(2, { fields: UNPARSABLE }),
    order(2, { key: "", headers: { trace: "2" } }),
  ];
  const window = await pipeline.window(async () => {
    await pipeline.deliver([...sent, ...bystanders()]);
  });
  const batch = pipeline.produced.filter(({ id, fields }) => fields !== null && sent.some((one) => one.id === id));
  const incident = { pipeline, window, batch };
  const run = await runOn(incident);
  expect(planIn(run).records.map(({ partition, offset }) => `${String(partition)}:${String(offset)}`)).toEqual(
    placesOf(batch),
  );

  const { folder, follow, mend } = terminal(configFor(pipeline));
  await follow(run, "save");
  const file = path.join(folder, planIn(run).files?.[0]?.name ?? "");
  const [first = ""] = fs.readFileSync(file, "utf8").split("\n");
  fs.writeFileSync(file, `other-${first}`);
  await expect(follow(run, "replay")).rejects.toThrow("Name the pipeline that it was saved for");
  fs.writeFileSync(file, first);
  await follow(run, "replay", "save");
  mend();
  await follow(run, "replay");

  await expectRepaired(incident);
  const all = await readTopic(bench.lab.kafka, bench.lab.admin, pipeline.names.topic);
  const replayed = all.filter(({ timestamp }) => Number(timestamp) >= Date.parse(window.to));
  const asText = (own: object = {}) =>
    Object.fromEntries(Object.entries(own).map(([name, value]) => [name, String(value)]));
  expect(replayed.map((record) => [String(record.key), asText(record.headers)])).toEqual([
    ["a\tb\nc", headers],
    [batch[1]?.id, {}],
    ["", { trace: "2" }],
  ]);
  expect(fs.statSync(file).mode & 0o077).toBe(0);
});

test("the plan gets a dead task running before it replays, and does not say that the loss has stopped", async () => {
  const incident = await bench.refusedBatch("dead-task");
  const { pipeline } = incident;
  await whileStopped(pipeline, () => pipeline.configureConnector({ connector: { "errors.tolerance": "none" } }));
  await pipeline.produce([order(0, { fields: UNPARSABLE })]);
  await pipeline.waitForTask("FAILED");
  const run = await runOn(incident);
  expect(planIn(run).ongoing.answer).toBe("yes");

  const { follow, mend } = terminal(configFor(pipeline));
  await follow(run, "stop-loss", "save");
  mend();
  await follow(run, "replay");
  await expectRepaired(incident);
});

test("the plan frees a connector from another's exactly-once state", async () => {
  const once = { exactlyOnce: "true", zkDatabase: `state_${Date.now()}` };
  const pipeline = await bench.pipeline("stale-state", { connector: once, partitions: 1 });
  const { names, lab } = pipeline;
  await lab.clickhouse.run(
    `INSERT INTO ${names.database}.${once.zkDatabase} VALUES ('${names.topic}-0', 0, 1000, 'AFTER_PROCESSING')`,
  );
  const fromMs = Date.now();
  const batch = await pipeline.deliver([order(0), order(0), order(0)]);
  await lab.clickhouse.flushLogs();
  const incident = untilNow({ pipeline, batch, window: { from: new Date(fromMs - 1000).toISOString(), to: "" } });
  const run = await runOn(incident);
  expect(countsOf(run)).toEqual({ total: 3, lost: 3 });

  const { follow } = terminal(configFor(pipeline));
  await follow(run, "stop-loss");
  // The new task makes its table as it starts.
  const made = `SELECT 1 FROM system.tables WHERE name LIKE 'connect_state_${names.connector.replaceAll("-", "_")}%'`;
  await waitFor("the new task", async () => (await lab.clickhouse.rows(made)).length > 0);
  await follow(run, "save", "replay");
  await expectRepaired(incident);
});

test("says whether it is still happening", async () => {
  const incident = await bench.refusedBatch("ongoing");
  await incident.pipeline.deliver(orders(8));
  const quiet = planIn(await runOn(incident)).ongoing;
  expect(`${quiet.answer}: ${quiet.detail}`).toMatch(/^no: .*would still drop/);

  await incident.pipeline.deliver(batchOfThree(UNPARSABLE));
  const { answer, detail } = planIn(await runOn(incident)).ongoing;
  expect([answer, detail.split(",")[0]]).toEqual(["yes", "At least 1 more batch failed after the window"]);
});
