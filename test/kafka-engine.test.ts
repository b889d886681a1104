import avsc from "avsc";
import { test } from "vitest";
import { hasDeadLetterQueue } from "@/lab/versions";
import { waitFor } from "@/lab/wait";
import { SCHEMA_FILE } from "@/lib/config/json-schema.fixture";
import { parseConfig } from "@/lib/config/load";
import { reviewRisks } from "@/lib/pipelines/clickhouse/risks/review";
import { draftConfig } from "@/lib/setup/verbs/draft-config";
import { Bench } from "./support/bench";
import { configFor, PIPELINE_ID } from "./support/config";
import { doctorOn } from "./support/doctor";
import { terminal } from "./support/kafka-commands";
import { mockRegistry } from "./support/registry";
import { BY_DAY, NO_IDENTITY, routeFor, runOnRoute, sales } from "./support/route";
import { countsOf, findingsOf, placesIn, runOn } from "./support/run";

const bench = new Bench();
const SALE = "id UInt64, ts DateTime('UTC'), amount UInt32";
const TABLE = `CREATE TABLE $.t (${SALE}) ${BY_DAY}`;
const STORE = "CREATE MATERIALIZED VIEW $.store TO $.t AS SELECT id, ts, amount FROM $.queue";
const JSON_ROWS = "kafka_format = 'JSONEachRow'";
const WITH_A_BAD_ONE = sales(1, 6, (id) => (id === 3 ? { amount: "n/a" } : {}));

test.concurrent(
  "init finds a Kafka table with no Connect, and its config passes doctor and is reviewed",
  async (context) => {
    const { expect, signal } = context;
    const route = await routeFor(context, bench, "t", TABLE);
    await route.consume(SALE, `${JSON_ROWS}, kafka_skip_broken_messages = 1`, STORE);
    await route.produce(sales(1, 20));
    await route.settle();
    await route.untilReplicated();
    const { kafka, clickhouse } = bench.lab.endpoints;
    const env = { CH_PASSWORD: clickhouse.reader.password };
    const request = {
      kafka: { address: kafka.brokers.join() },
      clickhouse: { address: clickhouse.url, username: "rowtrace", password: { env: "CH_PASSWORD" } },
      ...{ connectors: [], file: "rowtrace.yaml", schema: SCHEMA_FILE.href },
    };
    const drafted = await draftConfig(request, env, signal);
    if (!drafted.ok) throw new Error(JSON.stringify(drafted.unreachable));
    const { topic, group, database } = route.names;
    expect(drafted.pipelines.find(({ id }) => id === topic)).toMatchObject({
      group,
      fills: [`${database}.t`],
      identity: { holds: true },
    });
    const text = drafted.text.replace("${CH_PASSWORD}", env.CH_PASSWORD);
    const checks = (await doctorOn(text)).pipelines.find(({ pipeline }) => pipeline === topic)?.checks ?? [];
    expect(checks.filter(({ status }) => status === "problem")).toEqual([]);
    expect(checks.map(({ id }) => id)).toContain("clickhouse.route");
    const pipeline = parseConfig(text, "rowtrace.yaml", {}).pipelines.get(topic);
    const review = pipeline && (await reviewRisks(pipeline, signal));
    expect(review?.checks.filter(({ status }) => status !== "clear").map(({ rule }) => rule)).toEqual([
      "risk.engine-errors",
      "risk.weak-durability",
    ]);
  },
);

test.concurrent("whole messages, several lines in one, and offset columns from the view", async (context) => {
  const route = await routeFor(context, bench, "t", `CREATE TABLE $.t (${SALE}, p UInt64, o UInt64) ${BY_DAY}`);
  const fields =
    "JSONExtractUInt(raw, 'id') AS id, JSONExtractUInt(raw, 'ts') AS ts, JSONExtractUInt(raw, 'amount') AS amount";
  const parse = `CREATE MATERIALIZED VIEW $.store TO $.t AS SELECT ${fields}, _partition AS p, _offset AS o FROM $.queue`;
  await route.consume("raw String", "kafka_format = 'JSONAsString'", parse);
  await route.produce([
    ...sales(1, 3),
    sales(4, 6)
      .map((sale) => JSON.stringify(sale))
      .join("\n"),
  ]);
  await route.settle();
  const run = await runOnRoute(route, NO_IDENTITY);
  context.expect([run.outcome, countsOf(run)]).toEqual(["all-accounted-for", { total: 4, present: 4 }]);
});

test.concurrent("by default a record that cannot be parsed holds the others up", async (context) => {
  const route = await routeFor(context, bench, "t", TABLE);
  await route.consume(SALE, JSON_ROWS, STORE);
  await route.produce(sales(7, 8));
  await route.settle();
  await route.produce(WITH_A_BAD_ONE);
  const errors =
    "SELECT count() FROM system.kafka_consumers WHERE database = '$' AND exceptions.text[-1] LIKE '%parse%'";
  await waitFor("the consumer to fail", async () => (await route.number(errors)) > 0);
  const run = await runOnRoute(route, {}, { clickhouse: { username: "rowtrace_shows_all" } });
  context.expect([run.outcome, countsOf(run)]).toEqual(["delayed", { total: 8, present: 2, pending: 6 }]);
  context.expect(findingsOf(run, "consumer")[0]?.rule).toBe("consumer.engine-failing");
});

test.concurrent("a record in the table of errors is a dead letter", async (context) => {
  const errors = "CREATE TABLE $.errors (o UInt64, raw String, error String) ENGINE = MergeTree ORDER BY o";
  const route = await routeFor(context, bench, "t", TABLE, errors);
  await route.consume(
    SALE,
    `${JSON_ROWS}, kafka_handle_error_mode = 'stream'`,
    `${STORE} WHERE _error = ''`,
    "CREATE MATERIALIZED VIEW $.keep TO $.errors AS SELECT _offset AS o, _raw_message AS raw, _error AS error FROM $.queue WHERE _error != ''",
  );
  await route.produce(WITH_A_BAD_ONE);
  await route.settle();
  const run = await runOnRoute(route);
  context.expect(countsOf(run)).toEqual({ total: 6, present: 5, deadLettered: 1 });
});

test.concurrent("so is one in system.dead_letter_queue", async (context) => {
  context.skip(!hasDeadLetterQueue(), "This ClickHouse has no such error mode.");
  const route = await routeFor(context, bench, "t", TABLE);
  await route.consume(SALE, `${JSON_ROWS}, kafka_handle_error_mode = 'dead_letter_queue'`, STORE);
  await route.produce(WITH_A_BAD_ONE);
  await route.settle();
  await route.define("SYSTEM FLUSH LOGS dead_letter_queue");
  const run = await runOnRoute(route);
  context.expect([placesIn(run, "deadLettered"), run.accounting?.present]).toEqual([["0:2"], 5]);
});

test.concurrent("what a view on another node leaves out is not called lost", async (context) => {
  const route = await routeFor(context, bench, "t", TABLE);
  await route.consume(SALE, JSON_ROWS, `${STORE} WHERE id != 2`);
  await route.produce(sales(1, 3));
  await route.settle();
  const run = await runOnRoute(route, {}, { clickhouse: { url: bench.lab.nodes.at(-1)?.url } });
  context.expect(countsOf(run)).toEqual({ total: 3, present: 2, unknown: 1 });
});

test("Avro from a registry, through a view that filters", async (context) => {
  const fields = ["id", "ts", "amount"].map((name) => ({ name, type: "long" }));
  const schema = { type: "record" as const, name: "Sale", fields };
  const registry = await mockRegistry({ answers: { "/schemas/ids/1": { schema: JSON.stringify(schema) } } });
  const route = await routeFor(context, bench, "t", TABLE);
  const format = `kafka_format = 'AvroConfluent', format_avro_schema_registry_url = '${registry.url}'`;
  await route.consume("id Int64, ts Int64, amount Int64", format, `${STORE} WHERE amount > 20`);
  const type = avsc.Type.forSchema(schema);
  await route.produce(sales(1, 6).map((sale) => Buffer.concat([Buffer.from([0, 0, 0, 0, 1]), type.toBuffer(sale)])));
  await route.settle();
  const run = await runOnRoute(route, NO_IDENTITY, { registry: { url: registry.url } });
  context.expect([run.outcome, countsOf(run)]).toEqual(["all-accounted-for", { total: 6, present: 4, byDesign: 2 }]);
});

test("the plan brings back a record that the table skipped, once", async (context) => {
  const route = await routeFor(context, bench, "t", TABLE);
  await route.consume(SALE, `${JSON_ROWS}, kafka_skip_broken_messages = 1`, STORE);
  await route.produce(sales(1, 4, (id) => (id === 3 ? { amount: "2 boxes" } : {})));
  await route.settle();
  const run = await runOnRoute(route);
  const pipeline = { consumer: { group: route.names.group } };
  const { follow, mend } = terminal(configFor(route, { pipeline }));
  await follow(run, "save");
  mend();
  await follow(run, "replay");
  await waitFor("the replay", async () => (await route.number("SELECT count() FROM $.t")) === 4);
  await route.untilReplicated();
  await follow(run, "replay");
  const [end] = await bench.lab.admin.fetchTopicOffsets(route.names.topic);
  const after = await runOn({ pipeline: route, window: run.window }, { pipeline });
  context.expect([end?.high, countsOf(after)]).toEqual(["5", { total: 4, present: 4 }]);
});

test.concurrent(
  "records that a second table of the group took are missing, and the review names it",
  async (context) => {
    const route = await routeFor(context, bench, "t", TABLE, TABLE.replace("$.t", "$.other"));
    await route.consume(SALE, JSON_ROWS, STORE);
    await route.produce(sales(1, 2));
    await route.settle();
    // Of a group's members, the one whose name sorts first gets the only partition.
    await route.run("CREATE TABLE $.a_rival AS $.queue");
    await route.run("CREATE MATERIALIZED VIEW $.take TO $.other AS SELECT * FROM $.a_rival");
    await route.untilMembers(2);
    await route.produce(sales(3, 4));
    await route.settle();
    const { expect, signal } = context;
    expect(placesIn(await runOnRoute(route), "lost")).toEqual(["0:2", "0:3"]);
    const text = configFor(route, { pipeline: { consumer: { group: route.names.group } } });
    const pipeline = parseConfig(text, "rowtrace.yaml", {}).pipelines.get(PIPELINE_ID);
    const [gravest] = (pipeline && (await reviewRisks(pipeline, signal)))?.checks ?? [];
    expect(gravest).toMatchObject({ status: "high", detail: expect.stringContaining("rival") as unknown });
  },
);
