import { expect, test } from "vitest";
import type { Run } from "@/lib/model/run";
import { Bench } from "./support/bench";
import { batch, OwnWriter, rowOf } from "./support/own-writer";
import { evidenceTitled } from "./support/run";

const bench = new Bench({ oneNode: true });
const marked = (customer: string) =>
  batch(3, { fields: { customer } }).map((one) => ({ ...one, key: `${customer}-key` }));
const marksIn = (run: Run): string[] =>
  [...new Set(JSON.stringify(run).match(/(written|dropped)@example[\w-]*/g))].sort();

test("a run keeps the keys and values only of records that are in trouble", async () => {
  const writer = await OwnWriter.start(bench, "payloads");
  await writer.deliver(marked("written@example"));
  const healthy = await writer.run();
  expect([healthy.outcome, marksIn(healthy)]).toEqual(["all-accounted-for", []]);

  await writer.pipeline.produce(marked("dropped@example"));
  await writer.deliver(marked("written@example"));
  expect(marksIn(await writer.run())).toEqual(["dropped@example", "dropped@example-key"]);

  const misspelt = await writer.run({ pipeline: { masked: ["costumer", "sku"] } });
  expect(marksIn(misspelt)).toEqual([]);
  expect(misspelt.records.map(({ value }) => value)).toContain("[withheld: no record has the masked costumer]");
  expect(marksIn(await writer.run({ pipeline: { masked: ["sku"] } }))).toContain("dropped@example");
});

test("nor does it keep the rows that it compared with records, where they agree", async () => {
  const writer = await OwnWriter.start(bench, "compared", "ENGINE = ReplacingMergeTree ORDER BY id");
  await writer.deliver(batch(1));
  const fields = { customer: "written@example", sku: "s", quantity: 1, amount_cents: 1, currency: "EUR" };
  await writer.insert((await writer.pipeline.produce(batch(3, { fields }))).map(rowOf));
  await writer.commit();
  const run = await writer.run();
  expect(evidenceTitled(run, "Rows of unwritten records' ids").rows).toHaveLength(3);
  expect([run.outcome, marksIn(run)]).toEqual(["all-accounted-for", []]);
});
