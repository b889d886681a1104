import { expect, test } from "vitest";
import type { ConnectorConfig } from "@/lib/pipelines/clickhouse/writers/connect/settings";
import { planPipelines } from "./plan";

const SINK = { "connector.class": "ClickHouseSink", topics: "a,b", hostname: "ch.example.com", database: "shop" };

function plan(changes: ConnectorConfig, topics: string[] = []): ReturnType<typeof planPipelines> {
  const connectors = [{ name: "sink", id: "lcc-1", config: { ...SINK, ...changes }, problem: null }];
  return planPipelines(connectors, {
    api: "confluent",
    kafkaTables: [],
    clickhouseUrl: "https://ch.example.com:8443",
    topics,
    named: [],
  });
}

test("each topic gets its table, and a cloud's names stay guesses, for each run to check", () => {
  const shared = { group: "connect-lcc-1", dlq: "dlq-lcc-1", guessed: ["group", "dlq"], otherAddress: null };
  expect(plan({ topic2TableMap: "a=orders" }).planned).toMatchObject([
    { id: "a", table: { database: "shop", table: "orders" }, ...shared },
    { id: "b", table: { database: "shop", table: "b" }, ...shared },
  ]);
  expect(plan({}, ["dlq-lcc-1"]).planned[0]?.guessed).toEqual(["group", "dlq"]);
});

test("another address is named, unless it could hold a password", () => {
  expect(plan({ port: "8123" }).planned[0]?.otherAddress).toBe("ch.example.com:8123");
  expect(plan({ hostname: "me:hunter2@ch" }).planned[0]?.otherAddress).toBe("an address that its config does not show");
});

test.each([
  [{ database: "****" }, "stars in place of database"],
  [{ "connector.class": "S3_SINK" }, "no ClickHouse sink"],
])("%j gives no pipeline, and says why", (changes, why) => {
  expect(plan(changes)).toEqual({ planned: [], notes: [expect.stringContaining(why)] });
});

test("a pattern's topics are one pipeline where they share a table, and one each where they do not", () => {
  const byPattern = { topics: "", "topics.regex": "[ab]" };
  const shared = plan({ ...byPattern, topic2TableMap: "a=t,b=t" }, ["a", "b", "c"]);
  expect(shared).toMatchObject({ planned: [{ id: "sink", follows: {} }], notes: [] });
  const apart = plan(byPattern, ["a", "b", "c"]);
  expect([apart.planned.map(({ id }) => id), apart.notes]).toEqual([
    ["a", "b"],
    [expect.stringContaining("later topic")],
  ]);
});
