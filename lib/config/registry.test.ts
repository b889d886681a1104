import { expect, it } from "vitest";
import { DEFAULT_ENCODING } from "@/lib/model/record-format";
import { parseConfig } from "./load";

const pipelineOf = (registry: string, kafka: string) =>
  parseConfig(
    `connections:
  events: { kind: kafka, brokers: "127.0.0.1:9092" }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123" }
  schemas: { kind: schema-registry, url: "http://127.0.0.1:8081/", ${registry} }
pipelines:
  orders:
    kafka: { connection: events, topic: orders, ${kafka} }
    consumer: { group: loader }
    sink: { connection: warehouse, database: shop, table: orders }
`,
    "rowtrace.yaml",
    {},
  ).pipelines.get("orders");

it("a pipeline gets the registry that it names, and no other", () => {
  expect(pipelineOf("token: abc", "registry: schemas, keyFormat: integer")?.encoding).toEqual({
    registry: { kind: "schema-registry", url: "http://127.0.0.1:8081", username: null, password: null, token: "abc" },
    value: "auto",
    key: "integer",
  });
  expect(pipelineOf("", "")?.encoding).toEqual(DEFAULT_ENCODING);
});

it.each([
  ["", "format: avro", /kafka\.registry: This is missing\. Records in avro/],
  ["", "format: xml", /kafka\.format: This must be one of auto, json, avro, protobuf, json-schema/],
  ["", "registry: shemas", /Did you mean "schemas"/],
  ["", "registry: events", /where a schema-registry one is needed/],
  ["password: p", "", /schemas\.username: This is missing/],
  ["username: u, token: t", "", /schemas\.token: Sign in with a token, or/],
  ["token: Bearer t", "", /without the word Bearer/],
  ["tls: true", "", /schemas\.tls: The url starts with http:/],
])("{ %s } with { %s } is refused", (registry, kafka, message) => {
  expect(() => pipelineOf(registry, kafka)).toThrow(message);
});
