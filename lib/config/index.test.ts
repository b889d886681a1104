import { expect, it } from "vitest";
import { stringify } from "yaml";
import { parseConfig } from "./load";

function load(pipeline: object = {}, search: object = {}): ReturnType<typeof parseConfig> {
  const connections = {
    events: { kind: "kafka", brokers: ["127.0.0.1:9092"] },
    search: { kind: "elasticsearch", url: "http://127.0.0.1:9200/", ...search },
    adapter: { kind: "canal", url: "http://127.0.0.1:8081" },
  };
  const parts = {
    kafka: { connection: "events", topic: "example" },
    consumer: { group: "g1" },
    sink: { connection: "search", index: "works" },
  };
  return parseConfig(stringify({ connections, pipelines: { works: { ...parts, ...pipeline } } }), "rowtrace.yaml", {});
}

it("keeps the credentials out of the target, which a run stores", () => {
  const canal = { table: "works", connection: "adapter", fields: { a_b: "c" }, ignore: "d" };
  expect(load({ canal }, { apiKey: "a2V5" }).pipelines.get("works")?.index).toEqual({
    connection: { kind: "elasticsearch", url: "http://127.0.0.1:9200", username: null, password: null, apiKey: "a2V5" },
    target: {
      name: "works",
      database: null,
      table: "works",
      fields: { a_b: "c" },
      ignored: ["d"],
      adapter: { url: "http://127.0.0.1:8081", destination: null },
    },
  });
});

it.each<[object, object, string]>([
  [{ kafka: { connection: "events" } }, {}, "kafka.topic: This is missing"],
  [{ consumer: { connector: "sink" } }, {}, "consumer.group: This is missing"],
  [{ consumer: { group: "g1", dlq: "dead" } }, {}, "consumer.dlq: canal-adapter is known by its group alone"],
  [{ sink: { connection: "search", table: "works" } }, {}, "sink.index: This is missing"],
  ...["works*", "a,b", "_all", "..", "a/_close"].map((index): [object, object, string] => [
    { sink: { connection: "search", index } },
    {},
    "one index or alias",
  ]),
  [{ canal: { destination: "example" } }, {}, "Add connection: adapter"],
  [{ identity: [{ field: "a" }, { field: "b" }] }, {}, "the one column that becomes _id"],
  [{ eventTime: { field: "ts" } }, {}, "eventTime: An index has no days"],
  [{}, { password: "x" }, "A password needs a username"],
  [{}, { username: "u", apiKey: "a2V5" }, "but not both"],
  [{}, { apiKey: "id:key" }, "encoded form"],
])("refuses %j with %j", (pipeline, search, words) => {
  expect(() => load(pipeline, search)).toThrow(words);
});
