import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { labPath, Pipeline, readCertificates, readClickHouseHttpsUrl } from "@/lab";
import { refuseOneBatch } from "@/lab/harness/refused-batch";
import type { Run } from "@/lib/model/run";
import type { StageId } from "@/lib/model/stage";
import { Bench, type Incident } from "./support/bench";
import { aiven, confluentCloud, guardedWorker, KEY, TOKEN, type Managed } from "./support/connect-clouds";
import { refusingAddress } from "./support/listener";
import { countsOf, evidenceTitled, findingsOf, placesIn, placesOf, runOn, statusesOf } from "./support/run";

const LOST = { total: 11, present: 8, lost: 3 };
const NAME = "Orders to ClickHouse";

const bench = new Bench();
let drop: Incident;
/** Its dead-letter topic is named as Confluent Cloud would name it. */
let dead: Incident;
let tls: { ca: string };

beforeAll(async () => {
  tls = { ca: readCertificates().ca };
  const connector: Record<string, string> = {};
  const pipeline = new Pipeline(bench.lab, "managed", { deadLetters: true, connector });
  connector["errors.deadletterqueue.topic.name"] = `dlq-${pipeline.names.connector}`;
  const managed = pipeline.create().then(async () => ({ pipeline, ...(await refuseOneBatch(pipeline)) }));
  [drop, dead] = await Promise.all([bench.refusedBatch("secure"), managed]);
});

afterAll(() => bench.lab.connect.remove(dead.pipeline.names.connector));

const adviceIn = (run: Run, stage: StageId): string =>
  findingsOf(run, stage)
    .map(({ detail, nextStep }) => `${detail} ${nextStep ?? ""}`)
    .join("\n");

describe("ClickHouse", () => {
  test.each(["rowtrace_readonly1", "rowtrace_readonly2", "rowtrace_cut_short2"])(
    "over HTTPS gives %s the exact answer",
    async (username) => {
      const clickhouse = { url: readClickHouseHttpsUrl(), tls, username };
      const run = await runOn(drop, { clickhouse });

      expect(run.evidence.flatMap(({ error }) => error ?? [])).toEqual([]);
      expect(countsOf(run)).toEqual(LOST);
      expect(placesIn(run, "lost")).toEqual(placesOf(drop.batch));
      expect(evidenceTitled(run, "Offset ledger").answeredBy).toContain("2 of 2 nodes, through https://");
    },
  );

  const nativePort = (): string => {
    const xml = fs.readFileSync(labPath("services", "clickhouse-1", "config.xml"), "utf8");
    return `http://127.0.0.1:${/<tcp_port>(\d+)/.exec(xml)?.[1] ?? ""}`;
  };
  const secure = readClickHouseHttpsUrl;
  test.each<[string, () => Record<string, unknown> | Promise<Record<string, unknown>>, RegExp]>([
    ["an unknown CA", () => ({ url: secure() }), /unknown certificate authority.*tls: \{ ca: FILE \}/],
    ["another name", () => ({ url: secure(), tls: { ...tls, servername: "db" } }), /another name.*tls\.servername/],
    ["a wrong password", () => ({ url: secure(), tls, password: "wrong" }), /Authentication failed.*`password`/],
    ["a closed port", async () => ({ url: `http://${await refusingAddress()}` }), /nothing listens.*8123/],
    ["the native port", () => ({ url: nativePort() }), /native protocol.*Put its HTTP port/],
    ["Connect's port", () => ({ url: bench.lab.endpoints.connect.url }), /something else answered.*HTTP address/],
    ["http on the HTTPS port", () => ({ url: secure().replace("https", "http") }), /expects TLS.*https:\/\//],
    [
      "https on the HTTP port",
      () => ({ url: bench.lab.clickhouse.url.replace("http", "https") }),
      /does not speak TLS.*http:\/\//,
    ],
    ["limits that cut answers short", () => ({ username: "rowtrace_cut_short1" }), /part of its answer.*`throw`/],
  ])("with %s decides nothing, and names the cause and the fix", async (_, changes, advice) => {
    const run = await runOn(drop, { clickhouse: await changes() });

    expect(countsOf(run)).toEqual({ total: 11, unknown: 11 });
    expect(adviceIn(run, "insert")).toMatch(advice);
  });
});

describe("a worker behind a proxy", () => {
  test("takes a client certificate and a token, and the pasted line gives the same answer", async () => {
    const url = await guardedWorker(`Bearer ${TOKEN}`);
    const secured = { ...tls, ...readCertificates().client, servername: "localhost" };
    const run = await runOn(drop, { connect: { url, token: TOKEN, tls: secured } });

    expect(countsOf(run)).toEqual(LOST);
    expect(JSON.stringify(run)).not.toMatch(/t0ken|PRIVATE KEY/);
    const env = { ...process.env, CONNECT_TOKEN: TOKEN, no_proxy: "*" };
    const { stdout } = await promisify(execFile)("sh", ["-c", evidenceTitled(run, "Task status").text], { env });
    expect(JSON.parse(stdout)).toMatchObject({ connector: { state: "RUNNING" } });
  });

  test("takes a password, and says when it is wrong", async () => {
    const url = await guardedWorker(`Basic ${Buffer.from("me:pä:ss").toString("base64")}`);
    const connect = { url, username: "me", tls: { ...tls, ...readCertificates().client } };
    const [right, wrong] = await Promise.all([
      runOn(drop, { connect: { ...connect, password: "pä:ss" } }),
      runOn(drop, { connect: { ...connect, password: "other" } }),
    ]);

    expect(countsOf(right)).toEqual(LOST);
    expect(statusesOf(wrong).connector).toBe("unknown");
    expect(adviceIn(wrong, "connector")).toMatch(/did not accept the credentials.*`username` and `password`/);
  });
});

describe("Confluent Cloud", () => {
  async function managedRun(incident: Incident, changes: Partial<Managed> = {}, named = {}, key = KEY): Promise<Run> {
    const url = await confluentCloud({ name: NAME, connector: incident.pipeline.names.connector, ...changes });
    const consumer = { connection: "workers", connector: NAME, ...named };
    return runOn(incident, { connect: { url, ...key, tls }, pipeline: { consumer } });
  }

  test("leads from the connector's id to its group and its dead letters", async () => {
    const run = await managedRun(dead);

    expect(countsOf(run)).toEqual({ total: 11, present: 8, deadLettered: 3 });
    expect(placesIn(run, "deadLettered")).toEqual(placesOf(dead.batch));
    expect(evidenceTitled(run, "Connector config").rows).toContainEqual(["input.data.format", "JSON"]);
    expect(JSON.stringify(run)).not.toContain(KEY.password);
  });

  test(
    "calls nothing lost on a dead-letter topic that is not there, until told that it has none",
    { tags: "long" },
    async () => {
      const [guessed, told] = await Promise.all([managedRun(drop), managedRun(drop, {}, { dlq: "none" })]);

      expect(countsOf(guessed)).toEqual({ total: 11, present: 8, unknown: 3 });
      expect(adviceIn(guessed, "connector")).toContain("`dlq: none`");
      expect(countsOf(told)).toEqual(LOST);
    },
  );

  test("calls nothing lost or waiting on a group that is not there", { tags: "long" }, async () => {
    const paused = { connector: { state: "PAUSED", worker_id: NAME } };
    const run = await managedRun(drop, { id: "lcc-other", status: paused }, { dlq: "none" });

    expect(countsOf(run)).toEqual({ total: 11, present: 8, unknown: 3 });
    expect(adviceIn(run, "offsets")).toMatch(/`connect-lcc-other`.*`consumer\.group`/);
  });

  test("with a wrong key asks for a Cloud key, and calls nothing lost though the group is named", async () => {
    const run = await managedRun(
      dead,
      {},
      { group: dead.pipeline.names.group },
      { ...KEY, password: "of-the-cluster" },
    );

    expect(countsOf(run)).toEqual({ total: 11, present: 8, unknown: 3 });
    expect(adviceIn(run, "connector")).toContain("Cloud API key");
  });

  test("shows a task's message, and believes no value that is starred out", async () => {
    const tasks = [{ id: 0, state: "USER_ACTIONABLE_ERROR", worker_id: NAME, msg: "Unable to reach the host" }];
    const run = await managedRun(dead, { status: { tasks }, config: { topic2TableMap: "********" } });

    expect(findingsOf(run, "connector").map(({ summary }) => summary)).toContain("Task 0 is FAILED");
    expect(adviceIn(run, "connector")).toMatch(/Unable to reach the host/);
    expect(adviceIn(run, "connector")).toContain("stars in place of `topic2TableMap`");
    expect(countsOf(run)).toEqual({ total: 11, present: 8, deadLettered: 3 });
  });
});

test("Aiven gives the same answer as the worker, and says why a connector did not load", async () => {
  const connect = { url: await aiven(drop.pipeline.names.connector), token: TOKEN, tls };
  const [run, broken] = await Promise.all([
    runOn(drop, { connect }),
    runOn(drop, { connect, pipeline: { consumer: { connection: "workers", connector: "broken" } } }),
  ]);

  expect(countsOf(run)).toEqual(LOST);
  expect(run.verdict.headline).toBe((await runOn(drop)).verdict.headline);
  expect(JSON.stringify(run)).not.toContain(bench.lab.endpoints.clickhouse.password);
  expect(adviceIn(broken, "connector")).toContain("could not load the connector: No plugin X");
  expect(countsOf(broken)).toEqual({ total: 11, present: 8, unknown: 3 });
});
