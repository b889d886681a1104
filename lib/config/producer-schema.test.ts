import { expect, it } from "vitest";
import { parseConfig } from "./load";

const declared = (producer: string) =>
  parseConfig(
    `connections:
  events: { kind: kafka, brokers: ["127.0.0.1:9092"] }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123" }
pipelines:
  orders:
    kafka: { connection: events, topic: orders }
    producer: ${producer}
    consumer: { group: loader }
    sink: { connection: warehouse, database: shop, table: orders }
`,
    "rowtrace.yaml",
    {},
  ).pipelines.get("orders")?.producer;

it.each([
  ["{ acks: -1 }", { acks: "all", client: null, version: null }],
  ["{ acks: ALL }", { acks: "all", client: null, version: null }],
  ["{ acks: 0, client: sarama, version: 1.40 }", { acks: "0", client: "sarama", version: "1.40" }],
  ["{ client: IBM/sarama, version: v1.43.3-rc1 }", { acks: null, client: "IBM/sarama", version: "1.43.3" }],
])("reads %s", (typed, meant) => {
  expect(declared(typed)).toEqual(meant);
});

it.each([
  ["{ acks: 2 }", "0, 1 or all"],
  ["{ client: sarama, version: latest }", "a version number"],
  ["{ version: 1.2 }", "Add client"],
  ["{ ack: 1 }", "acks"],
])("refuses %s", (typed, says) => {
  expect(() => declared(typed)).toThrow(says);
});
