// @module-tag long
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { parse } from "yaml";
import { orders, readCertificates, readClickHouseHttpsUrl, readSecureKafka, type Pipeline } from "@/lab";
import { waitFor } from "@/lab/wait";
import { SCHEMA_FILE, schemaValidator } from "@/lib/config/json-schema.fixture";
import { parseConfig } from "@/lib/config/load";
import { investigate } from "@/lib/investigation/investigate";
import { parseRunInput } from "@/lib/runs/verbs/run-input";
import { draftConfig, type DraftedConfig } from "@/lib/setup/verbs/draft-config";
import { Bench, type Incident } from "./support/bench";
import { Installation } from "./support/installation";
import { refusingAddress } from "./support/listener";
import { countsOf, placesIn, placesOf } from "./support/run";

const bench = new Bench();
const mistakesIn = schemaValidator();
const connectors: string[] = [];
let incident: Incident;

beforeAll(async () => {
  incident = await bench.refusedBatch("init", { deadLetters: true });
});
afterAll(async () => {
  for (const name of connectors) await bench.lab.connect.remove(encodeURIComponent(name));
});

const env = () => ({ CH_PASSWORD: bench.lab.endpoints.clickhouse.reader.password });

/** In this process. The lab's other connectors are in the result too, unless some are named. */
async function init(named: string[] = []): Promise<DraftedConfig> {
  const { kafka, connect, clickhouse } = bench.lab.endpoints;
  const request = {
    kafka: { address: kafka.brokers.join() },
    connect: { address: connect.url },
    clickhouse: { address: clickhouse.url, username: "rowtrace", password: { env: "CH_PASSWORD" } },
    ...{ connectors: named, file: "rowtrace.yaml", schema: SCHEMA_FILE.href },
  };
  const result = await draftConfig(request, env(), new AbortController().signal);
  if (!result.ok) throw new Error(JSON.stringify(result.unreachable));
  expect(mistakesIn(result.text)).toEqual([]);
  return result;
}

const configOf = ({ names }: Pipeline) =>
  bench.lab.connect.request<Record<string, string>>("GET", `/connectors/${names.connector}/config`);

/** One more connector like the pipeline's. */
async function addConnector(
  name: string,
  like: Pipeline,
  changes: Record<string, string | undefined>,
  stopped = false,
) {
  connectors.push(name);
  const config = { ...(await configOf(like)), name, ...changes };
  await bench.lab.connect.request("POST", "/connectors", {
    name,
    config,
    ...(stopped && { initial_state: "STOPPED" }),
  });
}

describe("the command", () => {
  function flags(changes: Record<string, string> = {}): string[] {
    const { saslSsl, username } = readSecureKafka();
    const all = {
      ...{
        "--ca": readCertificates().ca,
        "--kafka": saslSsl,
        "--kafka-sasl": "scram-sha-512",
        "--kafka-user": username,
      },
      ...{ "--kafka-password": "file:kafka password", "--connect": bench.lab.endpoints.connect.url },
      ...{ "--clickhouse": readClickHouseHttpsUrl(), "--clickhouse-user": "rowtrace" },
      ...{ "--connector": incident.pipeline.names.connector, ...changes },
    };
    return ["init", "--kafka-tls", ...Object.entries(all).flat()];
  }
  function install(config: string | null = null): Installation & { config: () => string } {
    const installation = new Installation(config, env());
    fs.writeFileSync(path.join(installation.folder, "kafka password"), `${readSecureKafka().password}\r\n`);
    const read = () => fs.readFileSync(path.join(installation.folder, "rowtrace.yaml"), "utf8");
    return Object.assign(installation, { config: read });
  }

  test("writes a config over TLS and SCRAM that holds no secret and that doctor passes", async () => {
    const installation = install();
    const { exitCode, stdout, stderr } = await installation.run(...flags());
    expect([exitCode, stderr]).toEqual([0, ""]);
    expect(stdout).toMatch(/^Wrote rowtrace\.yaml with 1 pipeline\..*\nNext: rowtrace doctor\n$/s);

    const text = installation.config();
    const { topic, connector, group, deadLetterTopic: dlq, database, table } = incident.pipeline.names;
    expect(parse(text)).toMatchObject({
      connections: { warehouse: { password: "${CH_PASSWORD}", cluster: "default" } },
    });
    expect((parse(text) as { pipelines: object }).pipelines).toEqual({
      [topic]: {
        timezone: "UTC",
        kafka: { connection: "events", topic },
        consumer: { connection: "workers", connector, group, dlq },
        sink: { connection: "warehouse", database, table },
        identity: { field: "id", column: "id" },
        eventTime: { field: "ts", column: "ts" },
      },
    });
    expect(text.split("\n")[0]).toBe(`# yaml-language-server: $schema=${SCHEMA_FILE.href}`);
    expect(mistakesIn(text)).toEqual([]);
    const secrets = [readSecureKafka().password, env().CH_PASSWORD, bench.lab.endpoints.clickhouse.password];
    for (const secret of secrets) expect(text + stdout).not.toContain(secret);
    const watched = parseConfig(text.replace("# watch:", "watch:"), "rowtrace.yaml", env());
    expect(watched.pipelines.get(topic)?.watch?.everyMs).toBe(300_000);
    expect((await installation.run("doctor")).exitCode).toBe(0);
  });

  test("replaces a file only with --force, and can print instead", async () => {
    const installation = install("# mine\n");
    const [refused, printed] = await Promise.all([
      installation.run(...flags()),
      installation.run(...flags({ "--output": "-" })),
    ]);
    expect([refused.exitCode, printed.exitCode, installation.config()]).toEqual([2, 0, "# mine\n"]);
    expect(refused.stderr).toContain("--force");
    expect(printed.stderr).toMatch(/Next: rowtrace doctor\n$/);
    expect((await installation.run(...flags(), "--force")).exitCode).toBe(0);
    expect(installation.config()).toBe(printed.stdout);
  });

  test("names each system that cannot be read, with the flag to mend, and writes nothing", async () => {
    const installation = install();
    const wrong = { "--connect": `http://${await refusingAddress()}`, "--clickhouse-password": "file:kafka password" };
    const [unread, bad] = await Promise.all([
      installation.run(...flags(wrong)),
      installation.run(...flags({ "--kafka-ca": "absent.pem", "--connect": "workers:8083" })),
    ]);
    expect(unread.stderr.replace(/\s+/g, " ")).toMatch(
      /^✗ Kafka Connect .*nothing listens.*Fix: .*--connect.* ✗ ClickHouse .*Fix: .*--clickhouse-password/,
    );
    expect(bad.stderr).toMatch(
      /^--kafka-ca: This file does not exist\. Check the path\.\n--connect: .*https:\/\/, such as http:\S+\n$/,
    );
    expect([unread.exitCode, bad.exitCode]).toEqual([1, 2]);
    expect(fs.readdirSync(installation.folder)).toEqual(["kafka password"]);
  });
});

test("a regex gives a pipeline for each topic that is not internal, and a run on each is right", async () => {
  const stem = `multi${randomUUID().slice(0, 6)}`;
  const [one, two] = await Promise.all([
    bench.pipeline(`${stem}-a`, { noConnector: true }),
    bench.pipeline(`${stem}-b`, { noConnector: true }),
    bench.lab.admin.createTopics({ topics: [{ topic: `${stem}-mm.internal` }], waitForLeaders: false }),
    // It only contains a match.
    bench.topic(`not-${stem}-c`),
  ]);
  const [name, dlq] = [`${stem} sink #1: "$HOME" [é]`, `dlq-${stem}`];
  await addConnector(name, incident.pipeline, {
    topics: undefined,
    "topics.regex": String.raw`(?i)\Q${stem.toUpperCase()}-\E[\p{Alnum}.-]+`,
    topic2TableMap: [one, two].map(({ names }) => `${names.topic} = ${names.table}`).join(", "),
    "errors.deadletterqueue.topic.name": dlq,
  });
  const from = new Date().toISOString();
  const settled = (pipeline: Pipeline) =>
    waitFor("the commits", async () => {
      const committed = await pipeline.committedOffsets();
      return pipeline.produced.every(({ partition, offset }) => offset < (committed.get(partition) ?? 0n));
    });
  for (const pipeline of [one, two]) pipeline.names.group = `connect-${name}`;
  await Promise.all([one.produce(orders(24)), two.produce(orders(16))]);
  await Promise.all([one, two].map(settled));
  const refused = await two.produce(orders(1).map((order) => ({ ...order, fields: { quantity: "2 boxes" } })));
  await settled(two);

  const { text, pipelines, notes } = await init([name]);
  expect(pipelines).toMatchObject(
    [one, two].map(({ names: { topic, database, table } }) => ({
      id: topic,
      topic,
      table: { database, table },
      identity: { holds: true, mapping: { column: "id" } },
      eventTime: { holds: true, mapping: { column: "ts" } },
    })),
  );
  expect(notes.join()).toContain(`as dead letters or internal: ${stem}-mm.internal.`);

  const config = parseConfig(text, "rowtrace.yaml", env());
  const runOn = async ({ names }: Pipeline) => {
    const request = parseRunInput(config, { pipeline: names.topic, from, to: "now" }, new Date());
    const hooks = { signal: new AbortController().signal, onProgress: () => undefined };
    return (await investigate({ id: randomUUID(), ...request }, hooks)).run;
  };
  const [first, second] = await Promise.all([runOn(one), runOn(two)]);
  expect([first.outcome, countsOf(first)]).toEqual(["all-accounted-for", { total: 24, present: 24 }]);
  expect(countsOf(second)).toEqual({ total: 17, present: 16, deadLettered: 1 });
  expect(placesIn(second, "deadLettered")).toEqual(placesOf(refused));
});

test("an id that repeats is commented out; a connector is kept only if it writes here", async () => {
  const repeating = await bench.pipeline("init-repeats");
  const batch = orders(24);
  await repeating.deliver(batch.map((order, index) => ({ ...order, id: batch[index % 20]?.id ?? "" })));
  // Neither has run. One has a table that is not here; the other has this table, and offsets as if it had filled another.
  const stale = await bench.pipeline("init-stale", { noConnector: true });
  const [{ topic }, elsewhere] = [stale.names, { hostname: "other.example.invalid", port: "8443" }];
  await stale.produce(orders(16));
  await addConnector(
    `${topic}-absent`,
    repeating,
    { ...elsewhere, topics: topic, topic2TableMap: `${topic}=absent` },
    true,
  );
  await addConnector(
    `${topic}-twin`,
    repeating,
    { ...elsewhere, topics: topic, topic2TableMap: `${topic}=${stale.names.table}` },
    true,
  );
  await bench.lab.admin.setOffsets({
    groupId: `connect-${topic}-twin`,
    topic,
    partitions: [{ partition: 0, offset: "2" }],
  });
  // This one does write here, under another name.
  const { topic: own, table } = incident.pipeline.names;
  await addConnector(`${own}-alias`, incident.pipeline, { ...elsewhere, topic2TableMap: `${own}=${table}` }, true);

  const { text, pipelines, notes } = await init();
  expect(pipelines.find(({ id }) => id === repeating.names.topic)).toMatchObject({
    identity: { holds: false },
    eventTime: { holds: true, mapping: { column: "ts" } },
  });
  expect(text).toMatch(
    /# Not proposed: it repeats in 4 of 24 sampled records\..*?\n\s+# identity: \{ field: id, column: id \}\n/s,
  );
  expect(pipelines.filter((pipeline) => pipeline.topic === topic)).toEqual([]);
  expect(notes.filter((note) => note.startsWith(topic))).toEqual([
    expect.stringContaining("other.example.invalid:8443, and this ClickHouse has no such table"),
    expect.stringContaining("other.example.invalid:8443, and neither its inserts nor its records' ids were found"),
  ]);
  expect(pipelines.filter((pipeline) => pipeline.topic === own).map(({ id }) => id)).toEqual([
    `${own}.${own}-alias`,
    `${own}.${own}-sink`,
  ]);
});
