import { expect, test } from "vitest";
import type { Sampled } from "@/lib/pipelines/clickhouse/doctor/records";
import { timeColumnsIn } from "@/lib/pipelines/clickhouse/reconcile/columns";
import { doubtOfId, idColumnsIn, type Table } from "./propose";

const table: Table = {
  names: ["orders", "shop.orders"],
  columns: {
    customer_id: "UInt64",
    amount: "UInt32",
    order_id: "String",
    loaded: "DateTime",
    day: "Date",
    ts: "DateTime64(3)",
  },
  sortingKey: ["customer_id", "ts"],
  partitionKey: "toYYYYMM(ts)",
  collapses: false,
};
const rows = (count: number) => [{ partitionId: "all", eventMs: null, count }];
const sample = (length: number, change: (index: number) => Partial<Sampled> = () => ({})): Sampled[] =>
  Array.from({ length }, (_, index) => ({
    id: String(index),
    eventMs: null,
    digest: index,
    passed: true,
    rows: rows(1),
    ...change(index),
  }));

test("the table's own id comes before a key of another's, and the partition's time before others", () => {
  expect(idColumnsIn(table)).toEqual(["order_id", "customer_id"]);
  expect(timeColumnsIn(table)).toEqual(["ts", "loaded", "day"]);
});

test("an id is proposed though some of its rows are lost", () => {
  expect(
    doubtOfId(
      "order_id",
      sample(20, (index) => (index < 3 ? { rows: [] } : {})),
      table,
    ),
  ).toBeNull();
});

test.each<[string, string, Sampled[]]>([
  ["order_id", "have no value", sample(20, (index) => (index ? {} : { id: null }))],
  ["order_id", "repeats in 1 of", sample(1000, (index) => ({ id: String(index % 999) }))],
  ["order_id", "could not be looked up", sample(20, () => ({ rows: null }))],
  ["order_id", "has only 0 of", sample(20, () => ({ rows: [] }))],
  ["order_id", "9 records cannot show", sample(9)],
  ["order_id", "several rows", sample(20, () => ({ rows: rows(3) }))],
  ["customer_id", "its name does not say", sample(1000)],
])("%s is not proposed: %s", (column, reason, records) => {
  expect(doubtOfId(column, records, table)).toContain(reason);
});

test("a whole sorting key of any name is proposed, but only from a large sample", () => {
  const keyed = { ...table, sortingKey: ["customer_id"] };
  expect(doubtOfId("customer_id", sample(499), keyed)).not.toBeNull();
  expect(doubtOfId("customer_id", sample(500), keyed)).toBeNull();
});
