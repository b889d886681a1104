import { describe, expect, it } from "vitest";
import { destinationOf, readsTopic, settingsOf } from "./settings";

const TRANSFORMS = "org.apache.kafka.connect.transforms";
const filter = (predicate: string, options: Record<string, string> = {}) => ({
  transforms: "f",
  "transforms.f.type": `${TRANSFORMS}.Filter`,
  "transforms.f.predicate": "p",
  "predicates.p.type": predicate.includes(".") ? predicate : `${TRANSFORMS}.predicates.${predicate}`,
  ...options,
});

describe("a connector's settings", () => {
  it.each<[string, Record<string, string>, object]>([
    ["defaults", {}, { toleratesErrors: false, dlq: null, group: "connect-sink", sendsTokens: true }],
    ["tolerance in any case", { "errors.tolerance": " ALL " }, { toleratesErrors: true }],
    ["a misspelt tolerance", { errorsTolerance: "all" }, { toleratesErrors: false }],
    ["another group", { "consumer.override.group.id": "g" }, { group: "g" }],
    ["no tokens", { ignorePartitionsWhenBatching: "true" }, { sendsTokens: false }],
    ["exactlyOnce keeps tokens", { ignorePartitionsWhenBatching: "true", exactlyOnce: "true" }, { sendsTokens: true }],
    ["a fixed token", { clickhouseSettings: "a=1, insert_deduplication_token=x" }, { sendsTokens: false }],
    [
      "a header filter",
      filter("HasHeaderKey", { "predicates.p.name": "keep", "transforms.f.negate": "true" }),
      { filters: [{ test: "header", name: "keep", negate: true }], opaqueTransforms: [] },
    ],
    ["a filter for other topics", filter("TopicNameMatches", { "predicates.p.pattern": "order" }), { filters: [] }],
    ["a predicate of someone's own", filter("com.acme.IsTest"), { filters: [], opaqueTransforms: ["f"] }],
    [
      "a transform of someone's own",
      { transforms: "t", "transforms.t.type": "com.acme.T" },
      { opaqueTransforms: ["t"] },
    ],
    [
      "a router that takes only some records",
      filter("HasHeaderKey", { "predicates.p.name": "eu", "transforms.f.type": `${TRANSFORMS}.RegexRouter` }),
      { opaqueTransforms: ["f"] },
    ],
    [
      "a topic taken from each record",
      { transforms: "t", "transforms.t.type": "io.confluent.connect.transforms.ExtractTopic$Value" },
      { opaqueTransforms: ["t"] },
    ],
    [
      "a transform that keeps records",
      { transforms: "t", "transforms.t.type": `${TRANSFORMS}.Cast$Value` },
      { opaqueTransforms: [] },
    ],
  ])("%s", (_name, config, expected) => {
    expect(settingsOf(config, "sink", "orders")).toMatchObject(expected);
  });
});

describe("where a topic's records go", () => {
  const router = { transforms: "r", "transforms.r.type": `${TRANSFORMS}.RegexRouter` };
  it.each<[string, Record<string, string>, string, string]>([
    ["by default", {}, "default.eu.orders", "eu.orders"],
    ["by the map", { database: "shop", topic2TableMap: "a=b, eu.orders = o" }, "shop.o", "eu.orders"],
    ["split", { enableDbTopicSplit: "true", dbTopicSplitChar: "." }, "eu.orders", "orders"],
    [
      "renamed",
      { ...router, "transforms.r.regex": "eu\\.(.*)", "transforms.r.replacement": "all_$1" },
      "default.all_orders",
      "all_orders",
    ],
  ])("%s", (_name, config, table, tokenTopic) => {
    const found = destinationOf(config, "eu.orders");
    expect([`${found.table.database}.${found.table.table}`, found.tokenTopic]).toEqual([table, tokenTopic]);
  });
});

it("matches topics.regex against the whole name", () => {
  expect(["orders", "orders-dlq"].map((topic) => readsTopic({ "topics.regex": "ord.rs" }, topic))).toEqual([
    true,
    false,
  ]);
});
