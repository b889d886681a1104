import { randomUUID } from "node:crypto";
import { beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { documentedGrants, kafkaUser, readCertificates, readSecureKafka, scramConnection, type Grant } from "@/lab";
import { waitFor } from "@/lab/wait";
import { parseConfig } from "@/lib/config/load";
import { investigate } from "@/lib/investigation/investigate";
import { runSchema, type Run } from "@/lib/model/run";
import { parseRunInput } from "@/lib/service/run-input";
import { Bench } from "./support/bench";
import { countsOf, findingsOf, statusesOf } from "./support/run";

// Two listeners of the lab's broker stand for the two clusters, and the test does the copying. The second of five records is left out.

const bench = new Bench();
let topic: string, group: string, window: { from: string; to: string };

beforeAll(async () => {
  const { admin, producer } = bench.lab;
  topic = await bench.topic("acls-mirror");
  group = `${topic}-readers`;
  await admin.createTopics({ topics: [{ topic: `A.${topic}`, numPartitions: 1 }], waitForLeaders: false });
  await waitFor("the copy's topic", async () => (await admin.listTopics()).includes(`A.${topic}`));
  const fromMs = Date.now() - 60_000;
  const messages = [0, 1, 2, 3, 4].map((n) => ({ key: `k${n}`, value: `v${n}`, timestamp: String(fromMs + 1000 * n) }));
  await producer.send({ topic, messages });
  await producer.send({ topic: `A.${topic}`, messages: messages.toSpliced(1, 1) });
  window = { from: new Date(fromMs).toISOString(), to: new Date(fromMs + 10_000).toISOString() };
});

async function runWith(primary: object, standby: object, changes: object = {}): Promise<Run> {
  const mirror = { to: "standby", sourceAlias: "A", targetAlias: "B", groups: [group], ...changes };
  const pipelines = { orders: { kafka: { connection: "primary", topic }, mirror } };
  const config = parseConfig(stringify({ connections: { primary, standby }, pipelines }), "rowtrace.yaml", {});
  const request = parseRunInput(config, { pipeline: "orders", ...window }, new Date());
  const hooks = { signal: new AbortController().signal, onProgress: () => undefined };
  return runSchema.parse((await investigate({ id: randomUUID(), ...request }, hooks)).run);
}

const reading = (...names: string[]): Grant[] => names.map((name) => ({ operation: "Read", on: "topic", name }));
const userWith = async (grants: Grant[]): Promise<object> => (await kafkaUser(bench.lab.admin, grants)).connection;
const onSource = (): Grant[] => [...documentedGrants([topic], [group]), ...reading("mm2-offset-syncs.B.internal")];
const onTarget = (alias = "A"): Grant[] => [
  ...documentedGrants([`${alias}.${topic}`], [group]),
  ...reading(`${alias}.checkpoints.internal`, `${alias}.heartbeats`, `mm2-offset-syncs.${alias}.internal`),
  { operation: "Describe", on: "topic", name: "__consumer_offsets" },
];
const remediesOf = (run: Run): string =>
  findingsOf(run, "mirror")
    .map(({ nextStep }) => nextStep)
    .join("\n");

test("each end is reached with its own credentials, and each command names that end's file", async () => {
  const { ca, client } = readCertificates();
  const { ssl, saslSsl } = readSecureKafka();

  const run = await runWith(scramConnection(), { kind: "kafka", brokers: ssl, tls: { ca, ...client } });

  expect(countsOf(run)).toEqual({ total: 5, present: 4, lost: 1 });
  const command = (kind: string) => run.plan?.steps.find((step) => step.kind === kind)?.command;
  expect(command("save")).toContain(`kcat -C -F primary.kcat.conf -b ${saslSsl} `);
  expect(command("replay")).toContain(`kcat -P -F standby.kcat.conf -b ${ssl} `);
  const lines = run.evidence.flatMap(({ text }) => text.split("\n")).filter((line) => !line.startsWith("#"));
  for (const line of lines) expect(line).toContain(line.includes(ssl) ? " standby." : " primary.");
});

test("the documented ACLs are enough for every read", async () => {
  const run = await runWith(await userWith(onSource()), await userWith(onTarget()));

  expect(countsOf(run)).toEqual({ total: 5, present: 4, lost: 1 });
  expect(run.evidence.filter(({ error }) => error !== null).map(({ title }) => title)).toEqual([]);
  expect(statusesOf(run).kafka).not.toBe("unknown");
});

test("a list of groups that Kafka has silently filtered clears no failover", async () => {
  const blinkered = await userWith(onSource().filter(({ on }) => on !== "cluster"));

  const run = await runWith(blinkered, scramConnection(), { groups: undefined });

  expect(remediesOf(run)).toContain("--operation Describe --cluster");
  expect(run.failover?.answer).not.toBe("safe");
});

test("a list of topics that Kafka has silently filtered does not show that there is no copy", async () => {
  const run = await runWith(scramConnection(), await userWith(onTarget("wrong")), { sourceAlias: "wrong" });

  expect(countsOf(run)).toEqual({ total: 5, unknown: 5 });
  expect(remediesOf(run)).toContain("--operation Describe --topic '*'");
});

test("a copy that may be described and not read loses nothing", async () => {
  const copy = `A.${topic}`;
  const grants = onTarget().map((grant): Grant =>
    grant.name === copy && grant.operation === "Read" ? { ...grant, operation: "Describe" } : grant,
  );

  const run = await runWith(scramConnection(), await userWith(grants));

  expect(countsOf(run)).toEqual({ total: 5, unknown: 5 });
  expect(remediesOf(run)).toContain(`--operation Read --topic ${copy}`);
});
