import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { makeAuthority, order, orders, readClickHouseHttpsUrl, scramConnection, type Pipeline } from "@/lab";
import { RETENTION_MS } from "@/lab/harness/pipeline";
import { waitFor } from "@/lab/wait";
import { checkupSchema } from "@/lib/model/checkup";
import { Bench } from "./support/bench";
import { configFor, PIPELINE_ID, type ConfigChanges } from "./support/config";
import { doctorOn, grantLines, issuesIn, unpassed } from "./support/doctor";
import { Installation } from "./support/installation";
import { scratchFolder } from "./support/scratch-folder";
import { hangingServer, listen, refusingAddress } from "./support/listener";

const bench = new Bench();
let pipeline: Pipeline;

beforeAll(async () => {
  pipeline = await bench.pipeline("doctor", { deadLetters: true });
  await pipeline.deliver(orders(40));
});

const doctor = (changes?: ConfigChanges) => doctorOn(configFor(pipeline, changes));

interface File {
  connections: Record<string, object>;
  pipelines: Record<string, object>;
}

/** The same pipeline under each of these names. */
function repeated(ids: string[], changes: ConfigChanges): string {
  const file = parse(configFor(pipeline, changes)) as File;
  const pipelines = Object.fromEntries(ids.map((id) => [id, file.pipelines[PIPELINE_ID]]));
  return stringify({ ...file, pipelines });
}

test("a healthy pipeline passes over TLS and SCRAM, and each stage says how far back it sees", async () => {
  const checkup = await doctor({ kafka: scramConnection() });
  expect(unpassed(checkup)).toEqual({});
  expect(checkup).toMatchObject({ ok: true, issues: [], grants: [] });

  const horizons = checkup.pipelines[0]?.horizons ?? [];
  const since = new Date(Math.min(...pipeline.produced.map(({ timestampMs }) => timestampMs))).toISOString();
  expect(horizons.map(({ of }) => of).join()).toBe("topic,commits,dead-letters,query_log,part_log,query_log,part_log");
  expect(horizons[0]).toMatchObject({ name: pipeline.names.topic, since, retentionMs: RETENTION_MS });
  expect(horizons[1]?.detail).toContain("8 of 8 partitions, 0 offsets behind");
  expect(horizons[2]).toMatchObject({ name: pipeline.names.deadLetterTopic, since: null });
  for (const log of horizons.slice(3)) expect(Date.parse(log.since ?? "")).toBeLessThan(Date.parse(since));
});

describe("one cause is told once, with its fix, and what it hides is not tried", () => {
  const scram = () => scramConnection() as { sasl: object };
  const strangeCa = async (): Promise<object> => ({ ca: await makeAuthority(scratchFolder(), "stranger") });
  test.each<[string, () => ConfigChanges | Promise<ConfigChanges>, RegExp, string]>([
    [
      "Kafka's password",
      () => ({ kafka: { ...scram(), sasl: { ...scram().sasl, password: "wrong" } } }),
      /password/,
      "kafka.records",
    ],
    [
      "Kafka's CA",
      async () => ({ kafka: { ...scram(), tls: await strangeCa() } }),
      /certificate.*`tls(\.ca|: \{ ca)/,
      "kafka.commits",
    ],
    [
      "Kafka's port",
      async () => ({ brokers: [await refusingAddress()] }),
      /nothing listens.*`brokers`/,
      "dead-letters.config",
    ],
    [
      "ClickHouse's password",
      () => ({ clickhouse: { password: "wrong" } }),
      /AUTHENTICATION_FAILED.*`password`/,
      "clickhouse.ledger",
    ],
    [
      "ClickHouse's CA",
      () => ({ clickhouse: { url: readClickHouseHttpsUrl() } }),
      /certificate.*`tls(\.ca|: \{ ca)/,
      "records.identity",
    ],
    [
      "ClickHouse's port",
      async () => ({ clickhouse: { url: `http://${await refusingAddress()}` } }),
      /nothing listens.*`url`/,
      "clickhouse.rows",
    ],
    [
      "Connect's port",
      async () => ({ connect: { url: `http://${await refusingAddress()}` } }),
      /nothing listens.*`url`/,
      "connect.status",
    ],
  ])("%s", async (_name, changes, words, hidden) => {
    const checkup = await doctorOn(repeated(["a", "b"], await changes()));
    expect(issuesIn(checkup)).toHaveLength(1);
    expect(issuesIn(checkup)[0]).toMatch(words);
    expect(checkup.issues[0]?.pipelines).toEqual(["a", "b"]);
    expect(unpassed(checkup)[hidden]).toBe("not-tried");
    expect(Object.values(unpassed(checkup)).filter((status) => status === "problem")).toHaveLength(1);
  });

  test("a server that hangs is asked once, however many pipelines it has", async () => {
    const url = `http://${(await hangingServer()).address}`;
    const checkup = await doctorOn(
      repeated(["a", "b", "c", "d", "e"], { clickhouse: { url }, pipeline: { limits: { callTimeout: "1s" } } }),
    );
    const calls = checkup.pipelines.flatMap(({ evidence }) => evidence.filter(({ source }) => source === "clickhouse"));
    expect(calls).toHaveLength(1);
  });
});

test.each<[string, ConfigChanges, Record<string, string>, RegExp]>([
  [
    "a column that the table lacks",
    { pipeline: { identity: { field: "id", column: "ref" } } },
    { "records.identity": "problem", "clickhouse.rows": "not-tried", "records.eventTime": "not-tried" },
    /has no column `ref`/,
  ],
  [
    "an id in the wrong column",
    { pipeline: { identity: { field: "id", column: "customer" } } },
    { "records.identity": "problem", "records.eventTime": "not-tried" },
    /no row for any of 40/,
  ],
  [
    "a time column that is none",
    { pipeline: { eventTime: { field: "ts", column: "sku" } } },
    { "records.eventTime": "problem" },
    /no date or time column `sku`.*one of ts/,
  ],
  [
    "a cluster that is not there",
    { clickhouse: { cluster: "nonsense" } },
    { "clickhouse.nodes": "problem" },
    /`cluster` to a name from system\.clusters/,
  ],
])("%s is a problem", async (_name, changes, statuses, words) => {
  const checkup = await doctor(changes);
  expect(unpassed(checkup)).toEqual(statuses);
  expect(issuesIn(checkup)).toHaveLength(1);
  expect(issuesIn(checkup)[0]).toMatch(words);
});

test("a group or a dead-letter topic that is not the connector's does not pass", async () => {
  const { connector, topic, deadLetterTopic } = pipeline.names;
  const checkup = await doctor({
    pipeline: { consumer: { connection: "workers", connector, group: "old", dlq: topic } },
  });
  expect(issuesIn(checkup)).toEqual([
    expect.stringContaining(`sends its dead letters to \`${deadLetterTopic ?? ""}\``),
  ]);
  expect(issuesIn(checkup, "warning")).toContainEqual(expect.stringContaining("`consumer.group` is `old`"));
});

test("a table that is not there is not taken for a missing grant", async () => {
  const checkup = await doctor({
    pipeline: { sink: { connection: "warehouse", database: "shop", table: "nonsense" } },
  });
  expect(issuesIn(checkup)).toEqual([expect.stringContaining("ClickHouse has no table `shop.nonsense`")]);
  expect(checkup.grants).toEqual([]);
});

test("one log that is denied is one grant, though five reads need it", async () => {
  const checkup = await doctor({ clickhouse: { username: "rowtrace_no_part_log" } });
  expect(grantLines(checkup)).toEqual(["GRANT SELECT ON system.part_log* TO rowtrace_no_part_log;"]);
  expect(issuesIn(checkup)).toHaveLength(1);
  expect(unpassed(checkup)).toMatchObject({ "clickhouse.ledger": "problem", "clickhouse.reach": "not-tried" });
});

test("a plain consumer's empty topic is read, but says nothing of the identity; a record older than the logs is a warning", async () => {
  const plain = await bench.pipeline("doctor-plain", { noConnector: true });
  // The broker lists a topic before it leads each partition, and no consumer has waited for that here.
  await waitFor("the topic's leaders", () => bench.lab.admin.fetchTopicOffsets(plain.names.topic).catch(() => false));
  const config = configFor(plain, { pipeline: { consumer: { group: plain.names.group } } });
  const untried = {
    "clickhouse.shown": "not-tried",
    "records.identity": "not-tried",
    "records.eventTime": "not-tried",
  };
  expect(unpassed(await doctorOn(config))).toEqual({ ...untried, "records.decoding": "not-tried" });

  await plain.produce([order(0)], () => Date.now() - 86_400_000);
  const checkup = await doctorOn(config);
  expect(unpassed(checkup)).toEqual({ ...untried, "kafka.commits": "warning", "clickhouse.reach": "warning" });
  expect(issuesIn(checkup, "warning")[1]).toMatch(/logs go back .* goes back 24 hours.*Or turn on `watch`/);
  expect(checkup.ok).toBe(true);
});

test("a connector that is not running is a warning", async () => {
  const { connect } = bench.lab;
  const name = `${pipeline.names.connector}-stopped`;
  const config = await connect.request<object>("GET", `/connectors/${pipeline.names.connector}/config`);
  await connect.request("POST", "/connectors", {
    name,
    config: { ...config, name, "consumer.override.group.id": pipeline.names.group },
    initial_state: "STOPPED",
  });
  onTestFinished(() => connect.remove(name));
  await waitFor("its status", () => connect.status(name));
  const checkup = await doctor({
    pipeline: { consumer: { connection: "workers", connector: name } },
  });
  expect(unpassed(checkup)).toEqual({ "connect.status": "warning" });
});

describe("the command", () => {
  test("exits 0 and calls no webhook", async () => {
    let calls = 0;
    const hook = await listen(http.createServer((_request, response) => response.end(String(++calls))));
    const file = parse(configFor(pipeline, { pipeline: { watch: { every: "1s" } } })) as File;
    file.connections.oncall = { kind: "webhook", url: `http://${hook.address}/` };
    const { exitCode, stdout } = await new Installation(stringify(file)).run("doctor");
    expect(stdout).toMatch(
      /The store opens.*No problem\..*\nNext: rowtrace investigate --pipeline orders --last 1h\n$/s,
    );
    expect([exitCode, calls]).toEqual([0, 0]);
  });

  test("reads the sources though the store cannot open, prints grants to paste, and no password", async () => {
    const installation = new Installation(configFor(pipeline, { clickhouse: { username: "rowtrace_no_part_log" } }));
    fs.writeFileSync(installation.dataDir, "");
    const [text, json] = await Promise.all([installation.run("doctor"), installation.run("doctor", "--json")]);
    expect([text.exitCode, json.exitCode]).toEqual([1, 1]);
    expect(text.stdout).toContain("\nGRANT SELECT ON system.part_log* TO rowtrace_no_part_log;\n");
    const checkup = checkupSchema.parse(JSON.parse(json.stdout));
    expect(checkup.store.opens).toBe(false);
    expect(issuesIn(checkup)[0]).toContain(path.join(installation.dataDir, "rowtrace.db"));
    expect(unpassed(checkup)["kafka.records"]).toBeUndefined();
    const { password, reader } = bench.lab.endpoints.clickhouse;
    for (const secret of [password, reader.password]) expect(text.stdout + json.stdout).not.toContain(secret);
  });

  test("exits 2 for an unknown pipeline or no config", async () => {
    const [unknown, none] = await Promise.all([
      new Installation(configFor(pipeline)).run("doctor", "--pipeline", "nonsense"),
      new Installation(null).run("doctor"),
    ]);
    expect([unknown.exitCode, none.exitCode]).toEqual([2, 2]);
    expect(unknown.stderr).toContain('no pipeline "nonsense"');
    expect(none.stderr).toContain("rowtrace init");
  });
});
