import { expect, it } from "vitest";
import type { TableShape } from "@/lib/model/facts/table";
import { gap, observed } from "@/lib/model/observed";
import { lifetimeMs } from "@/lib/model/ttl";
import { valueIn, worldOf } from "../classify/history.fixture";
import { settingsOf } from "../writers/connect/settings";
import type { Setup } from "./risk";
import { judgeRisks } from "./rules";

const DLQ = { "errors.deadletterqueue.topic.name": "dlq", "errors.deadletterqueue.context.headers.enable": "true" };
const ROUTER = {
  transforms: "r",
  "transforms.r.type": "org.apache.kafka.connect.transforms.RegexRouter",
  "transforms.r.regex": ".*",
  "transforms.r.replacement": "all",
};

function risksOf(
  config: Record<string, string>,
  table: Partial<TableShape> = {},
  changes: Partial<Setup> = {},
): string[] {
  const { scope, facts } = worldOf({
    partitions: [[]],
    settings: settingsOf({ topics: "orders", ...config }, "sink", "orders"),
    table,
  });
  const readings = {
    logLifetimeMs: observed(null, []),
    outlivesLogs: observed(false, []),
    deduplicationWindow: observed(100, []),
    dlqDoubt: observed(null, []),
    rivals: observed([], []),
    keepsErrors: false,
  };
  const found = judgeRisks({ ...facts, scope, ...readings, ...changes }).filter(({ status }) => status !== "clear");
  expect(found.filter(({ fix }) => !fix)).toEqual([]);
  return found.map(({ rule, status }) => `${rule.replace("risk.", "")} ${status}`);
}

it.each<[Record<string, string>, string[]]>([
  [{}, []],
  [{ "errors.tolerance": "all", ...DLQ }, []],
  [{ "errors.tolerance": "all" }, ["no-dead-letter-topic high"]],
  [{ "errors.deadletterqueue.topic.name": "dlq" }, ["dead-letter-headers medium"]],
  [{ suppressTableExistenceException: "true" }, ["missing-table-suppressed high"]],
  [{ tolerateStateMismatch: "true" }, ["state-mismatch-tolerated high"]],
  [{ exactlyOnce: "true" }, ["overlap-discarded high", "stored-state medium"]],
  [{ exactlyOnce: "true", "errors.log.enable": "true" }, ["stored-state medium"]],
  [{ topics: "orders,returns", ...ROUTER }, ["topics-share-name high"]],
  [{ "topics.regex": ".*", ...ROUTER }, ["topics-share-name unknown"]],
  [{ topics: "orders,eu.orders", enableDbTopicSplit: "true", dbTopicSplitChar: "." }, ["topics-share-name high"]],
  [{ transforms: "t", "transforms.t.type": "com.acme.T" }, ["transforms-drop medium"]],
  [{ ignorePartitionsWhenBatching: "true" }, ["tokens medium"]],
  [{ clickhouseSettings: "insert_deduplication_token=x" }, ["tokens high"]],
  [{ clickhouseSettings: "async_insert=1" }, ["unconfirmed-async-insert medium"]],
  [{ clickhouseSettings: "async_insert=true,wait_for_async_insert=False" }, ["unconfirmed-async-insert high"]],
  [{ clickhouseSettings: "async_insert=false,materialized_views_ignore_errors=false" }, []],
  [{ clickhouseSettings: "async_insert=1,wait_for_async_insert=0" }, ["unconfirmed-async-insert high"]],
  [{ clickhouseSettings: "input_format_allow_errors_ratio=0.1" }, ["bad-rows-allowed high"]],
  [{ clickhouseSettings: "materialized_views_ignore_errors=1" }, ["view-errors-ignored high"]],
  [{ client_version: "V2", "errors.tolerance": "all", ...DLQ }, ["transient-errors-dropped medium"]],
])("a connector with %j", (config, risks) => {
  expect(risksOf(config)).toEqual(risks);
});

it.each<[Record<string, string>, string[]]>([
  [{}, []],
  [{ "errors.tolerance": "all" }, ["no-dead-letter-topic unknown"]],
  [{ "errors.deadletterqueue.context.headers.enable": "false" }, ["dead-letter-headers unknown"]],
  [{ exactlyOnce: "true" }, ["stored-state medium", "overlap-discarded unknown"]],
  [
    { client_version: "V2", "errors.tolerance": "all" },
    ["transient-errors-dropped medium", "no-dead-letter-topic unknown"],
  ],
])("a dead-letter topic in doubt clears nothing of a connector with %j", (config, risks) => {
  const dlqDoubt = observed(gap("No such topic.", "Name it."), []);
  expect(risksOf({ ...DLQ, ...config }, {}, { dlqDoubt })).toEqual(risks);
});

it.each([
  ["toYYYYMM(ts)", "DateTime", ["server-zone medium"]],
  ["toYYYYMMDD(ts, 'UTC')", "DateTime", []],
  ["toYYYYMMDD(ts)", "DateTime64(3, 'UTC')", []],
  ["toYYYYMM(ts)", "Date", []],
  ["id % 8", "DateTime", []],
  ["toYYYYMMDD(ts)", "DateTime('Asia/Shanghai')", ["zones-differ medium"]],
])("a table partitioned by %s of a %s", (partitionKey, ts, risks) => {
  expect(risksOf({}, { partitionKey, columns: { id: "UInt64", ts } })).toEqual(risks);
});

it("compares the logs' TTL with the topic's three days, and notices compaction", () => {
  const withTtl = (ttl: string) => risksOf({}, {}, { logLifetimeMs: observed(lifetimeMs(ttl), []) });
  expect(withTtl("event_date + toIntervalDay(30), event_date + toIntervalHour(48)")).toEqual(["log-retention medium"]);
  expect(withTtl("event_date + toIntervalDay(3)")).toEqual([]);
  const topicSettings = observed(
    { ...valueIn(worldOf({ partitions: [] }).facts, "topicSettings"), compacted: true },
    [],
  );
  expect(risksOf({}, {}, { topicSettings })).toEqual(["tombstones medium"]);
});

it("has the standing advice on replicas and on the declared producer", () => {
  const { scope, facts } = worldOf({ partitions: [[]] });
  for (const partition of valueIn(facts, "layout").partitions) partition.replicas = [1];
  scope.producer = { acks: "1", client: "sarama", version: "1.42.1" };
  expect(risksOf({}, {}, { scope, layout: facts.layout })).toEqual([
    "weak-durability medium",
    "weak-acks medium",
    "faulty-client medium",
  ]);
});
