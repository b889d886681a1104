import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { orderColumns, UNPARSABLE } from "@/lab/harness/orders";
import { NO_DEDUPLICATION } from "@/lab/harness/table-options";
import { Bench } from "./support/bench";
import { batch, OwnWriter, rowLike, rowOf } from "./support/own-writer";
import { countsOf, findingsOf, runOn } from "./support/run";

// A record is called lost, or never produced, only once every place where it could be has been read.

const bench = new Bench({ oneNode: true });
const DAY_MS = 86_400_000;

describe("a listed id from outside the window", () => {
  test("is unknown if the table lacks it, and never produced only if the whole topic does too", async () => {
    const writer = await OwnWriter.start(bench, "outside");
    const [dropped, written] = await writer.pipeline.produce(batch(2), () => Date.now() - DAY_MS);
    await writer.insert(written ? [rowOf(written)] : []);
    await writer.deliver(batch(3));
    const countsFor = async (ids = "", options = {}) => countsOf(await writer.run({ claim: { ids }, ...options }));
    expect(await countsFor(written?.id)).toEqual({ total: 3, present: 3 });
    expect(await countsFor(dropped?.id)).toEqual({ total: 4, present: 3, unknown: 1 });
    expect(await countsFor("7")).toEqual({ total: 4, present: 3, neverProduced: 1 });
    expect(await countsFor("7", { clickhouse: { password: "not-it" } })).toEqual({ total: 4, unknown: 4 });
  });
});

describe("ids in a text column", () => {
  async function writerOfText(label: string): Promise<OwnWriter> {
    const writer = await OwnWriter.start(bench, label);
    const columns = orderColumns("UTC").replace("id UInt64", "id String");
    const { pipeline } = writer;
    await pipeline.onEveryNode(`CREATE OR REPLACE TABLE ${pipeline.qualifiedTable} (${columns}) ${NO_DEDUPLICATION}`);
    return writer;
  }

  /** Produces the ids, and writes with no token what `stored` makes of each. */
  async function write(writer: OwnWriter, ids: string[], stored: (id: string) => string | null): Promise<void> {
    const records = await writer.pipeline.produce(ids.map((id) => ({ partition: 0, id: `"${id}"` })));
    const rows = records.flatMap((record) => {
      const id = stored(record.id);
      return id === null ? [] : [rowLike({ ...record, id })];
    });
    await writer.insert(rows);
    await writer.commit();
  }

  test("are found where the writer spells a UUID in another way, and lost where it has none", async () => {
    const writer = await writerOfText("uuids");
    const [bare, dashed, upper, dropped] = [randomUUID(), randomUUID(), randomUUID(), randomUUID()];
    const ids = [dropped, bare.replaceAll("-", ""), dashed, upper.toUpperCase()];
    await write(writer, ids, (id) => (id.includes(dropped) ? null : id.replaceAll("-", "").toLowerCase()));
    expect(countsOf(await writer.run())).toEqual({ total: 4, present: 3, lost: 1 });
  });

  test("are not called never produced where the first of a list may be its heading", async () => {
    const writer = await writerOfText("words");
    await write(writer, ["oak"], (id) => id);
    const runs = await Promise.all(
      ["species\noak\nelm", "Trees\nspecies\noak", "NO\noak"].map((ids) => writer.run({ claim: { ids } })),
    );
    expect(runs.map(countsOf)).toEqual([
      { total: 3, present: 1, neverProduced: 1, unknown: 1 },
      { total: 3, present: 1, unknown: 2 },
      { total: 2, present: 1, unknown: 1 },
    ]);
  });

  test("are unknown where a row's id differs only in case", async () => {
    const writer = await writerOfText("cased");
    await write(writer, ["Order-A", "order-b"], (id) => id.toLowerCase());
    expect(countsOf(await writer.run())).toEqual({ total: 2, present: 1, unknown: 1 });
  });
});

test("a batch that came while a filtering view was away is lost at that view", async () => {
  const writer = await OwnWriter.start(bench, "view-away");
  const { pipeline } = writer;
  const landing = `${pipeline.qualifiedTable}_in`;
  const view = `CREATE MATERIALIZED VIEW ${landing}_view TO ${pipeline.qualifiedTable} AS SELECT * FROM ${landing} WHERE sku != ''`;
  await pipeline.onEveryNode(`CREATE TABLE ${landing} (${orderColumns("UTC")}) ${NO_DEDUPLICATION}`);
  for (const statement of [view, `DROP VIEW ${landing}_view`, view]) {
    await pipeline.onEveryNode(statement);
    const records = await pipeline.produce(batch(2));
    await writer.insert(records.map(rowOf), records, landing);
  }
  await writer.commit();
  const run = await writer.run();
  expect([countsOf(run), run.verdict.stage]).toEqual([{ total: 6, present: 4, lost: 2 }, "hop-1"]);
});

describe("dead letters", () => {
  test("are not called lost while Connect does not say where they go", async () => {
    const incident = await bench.refusedBatch("letters-unseen", { deadLetters: true });
    const connect = { url: bench.lab.clickhouse.url };
    const run = await runOn(incident, { connect });
    expect(countsOf(run)).toEqual({ total: 11, present: 8, unknown: 3 });
    expect(findingsOf(run, "insert").map(({ nextStep }) => nextStep)).toContainEqual(
      expect.stringContaining("`consumer.dlq`"),
    );
    const { connector, deadLetterTopic: dlq } = incident.pipeline.names;
    const named = await runOn(incident, { connect, pipeline: { consumer: { connection: "workers", connector, dlq } } });
    expect(countsOf(named)).toEqual({ total: 11, present: 8, deadLettered: 3 });
  });

  test("are found by their headers where they have a timestamp of their own", async () => {
    const [writer, dlq] = [await OwnWriter.start(bench, "restamped"), await bench.topic("restamped-dlq")];
    const { lab, names } = writer.pipeline;
    const fields = { customer: "c", sku: "s", amount_cents: 1, currency: "EUR", ...UNPARSABLE };
    const refused = await writer.pipeline.produce(batch(2, { fields }));
    await writer.deliver(batch(3));
    const messages = refused.map((record) => ({
      key: record.id,
      value: rowOf(record),
      timestamp: String(record.timestampMs + 5),
      headers: {
        "__connect.errors.topic": names.topic,
        "__connect.errors.partition": "0",
        "__connect.errors.offset": String(record.offset),
      },
    }));
    await lab.producer.send({ topic: dlq, messages });
    const run = await writer.run({ pipeline: { consumer: { group: names.group, dlq } } });
    expect(countsOf(run)).toEqual({ total: 5, present: 3, deadLettered: 2 });
  });
});

test("a count that is short by no more than came just after the window calls nothing never produced", async () => {
  const writer = await OwnWriter.start(bench, "count-edge");
  await writer.deliver(batch(3));
  const { window } = writer;
  await writer.pipeline.produce(batch(2), () => Date.parse(window.to) + 100);
  const countsFor = async (count: number) => countsOf(await writer.run({ claim: { count } }, window));
  expect(await countsFor(5)).toEqual({ total: 5, present: 3, unknown: 2 });
  expect(await countsFor(13)).toEqual({ total: 13, present: 3, unknown: 2, neverProduced: 8 });
});
