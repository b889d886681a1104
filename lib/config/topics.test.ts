import { expect, it } from "vitest";
import { parseRunInput } from "@/lib/runs/verbs/run-input";
import { parseConfig } from "./load";

function configWith(kafka: string, rest = "") {
  const text = `connections:
  events: { kind: kafka, brokers: "a:9092" }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123" }
pipelines:
  orders:
    kafka: { connection: events, ${kafka} }
    consumer: { group: loader }
    sink: { connection: warehouse, database: shop, table: orders }
    ${rest}`;
  return parseConfig(text, "rowtrace.yaml", {});
}

it.each([
  ["topics: [orders, refunds, orders]", { names: ["orders", "refunds"] }],
  ["topics: orders", { names: ["orders"] }],
  [String.raw`topicPattern: 'orders\.\p{Lower}+'`, { pattern: String.raw`orders\.\p{Lower}+` }],
])("takes %s", (kafka, subscription) => {
  expect(configWith(kafka).pipelines.get("orders")?.kafka).toMatchObject({ topic: null, subscription });
});

it.each([
  ["topic: 'orders,refunds'", "", "use topics or topicPattern"],
  ["topic: orders, topics: [refunds]", "", "Give only one of"],
  ["topics: []", "", "Name at least one"],
  ["topicPattern: 'orders('", "", "must be a regular expression"],
  ["topics: [a, b]", "mirror: { from: events, sourceAlias: A }", "a pipeline has one topic"],
])("refuses %s %s", (kafka, rest, fix) => {
  expect(() => configWith(kafka, rest)).toThrow(fix);
});

it("narrows a run only to a topic that the pipeline has", () => {
  const ask = (kafka: string, topic: string) =>
    parseRunInput(configWith(kafka), { pipeline: "orders", last: "1h", topic }, new Date()).topic;
  expect([ask("topicPattern: a.*", "ab"), ask("topic: ab", "ab")]).toEqual(["ab", undefined]);
  for (const kafka of ["topicPattern: a.*", "topics: [a, b]", "topic: a"])
    expect(() => ask(kafka, "ba")).toThrow('in place of "ba"');
});
