import { expect, test } from "vitest";
import { Bench } from "./support/bench";
import { review } from "./support/review";

const bench = new Bench();

test("a careful pipeline is clear, and one whose connector cannot be seen is not", async () => {
  const pipeline = await bench.pipeline("careful", { deadLetters: true });
  // The lab has one broker.
  expect(await review(pipeline)).toEqual({ "risk.weak-durability": "medium" });

  const unseen = await review(pipeline, { pipeline: { consumer: { group: pipeline.names.group } } });
  expect(unseen["risk.no-dead-letter-topic"]).toBe("unknown");
  expect(Object.keys(unseen).filter((rule) => unseen[rule] !== "unknown")).toEqual(["risk.weak-durability"]);
});

test("a careless one has each of its risks named", async () => {
  const pipeline = await bench.pipeline("careless", {
    connector: { "errors.tolerance": "all", clickhouseSettings: "input_format_allow_errors_num=5" },
    engine: "ENGINE = MergeTree ORDER BY id",
  });
  const table = `${pipeline.names.table}_zoneless`;
  await bench.lab.nodes[0]?.run(
    `CREATE TABLE ${pipeline.names.database}.${table} (id UInt64, ts DateTime) ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id`,
  );
  // Older than any log of the lab.
  await bench.lab.producer.send({
    topic: pipeline.names.topic,
    messages: [{ value: null, timestamp: String(Date.now() - 86_400_000) }],
  });

  const sink = { connection: "warehouse", database: pipeline.names.database, table };
  expect(await review(pipeline, { pipeline: { sink, timezone: "Asia/Tokyo" } })).toEqual({
    "risk.no-dead-letter-topic": "high",
    "risk.bad-rows-allowed": "high",
    "risk.no-deduplication": "medium",
    "risk.log-retention": "medium",
    "risk.server-zone": "medium",
    "risk.zones-differ": "medium",
    "risk.weak-durability": "medium",
  });
});

test("a table that folds ids or soon deletes them, and a topic that soon forgets, are no all-clear", async () => {
  const pipeline = await bench.pipeline("forgetful", {
    deadLetters: true,
    topicConfig: { "retention.ms": "60000", "unclean.leader.election.enable": "true" },
    engine: "ENGINE = ReplacingMergeTree ORDER BY sku TTL toDateTime(ts) + INTERVAL 1 MINUTE",
  });
  expect(await review(pipeline)).toMatchObject({
    "risk.folds-ids": "high",
    "risk.short-ttl": "medium",
    "risk.short-retention": "high",
    "risk.unclean-election": "high",
  });
});
