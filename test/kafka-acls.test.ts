import fs from "node:fs";
import path from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import {
  allow,
  documentedGrants,
  issueCertificate,
  kafkaUser,
  readCertificates,
  readEndpoints,
  readSecureKafka,
  scramConnection,
  type Grant,
  type KafkaUser,
} from "@/lab";
import { waitFor } from "@/lab/wait";
import { parseConfig } from "@/lib/config/load";
import type { Gap } from "@/lib/model/observed";
import type { Run } from "@/lib/model/run";
import { reviewRisks } from "@/lib/pipelines/clickhouse/risks/review";
import { Bench, type Incident } from "./support/bench";
import { configFor, PIPELINE_ID } from "./support/config";
import { expectKafkaClear } from "./support/kafka-clear";
import { terminal } from "./support/kafka-commands";
import { configured, openKafka } from "./support/kafka-reader";
import { countsOf, evidenceTitled, findingsOf, runOn, statusesOf } from "./support/run";

const bench = new Bench({ oneNode: true });
let incident: Incident;
let grants: Grant[];
let names: Record<"topic" | "dlq" | "group" | "cluster", string>;

beforeAll(async () => {
  incident = await bench.refusedBatch("acls", { deadLetters: true });
  const { topic, deadLetterTopic, group } = incident.pipeline.names;
  const dlq = deadLetterTopic ?? "";
  names = { topic, dlq, group, cluster: "kafka-cluster" };
  grants = documentedGrants([topic, dlq], [group]);
});

const userWithout = (operation: string, name: string): Promise<KafkaUser> =>
  kafkaUser(
    bench.lab.admin,
    grants.filter((grant) => grant.operation !== operation || grant.name !== name),
  );

const lineFor = ({ principal }: KafkaUser, what: string): string =>
  `kafka-acls.sh --bootstrap-server ${readSecureKafka().saslSsl} --command-config admin.properties --add --allow-principal ${principal} ${what}`;

const unknownsOf = (run: Run): string =>
  run.stages
    .flatMap(({ findings }) => findings.flatMap(({ effect, nextStep }) => (effect === "unknown" ? [nextStep] : [])))
    .join("\n");

test("the documented ACLs, on just this pipeline's names, leave nothing unknown", async () => {
  const { connection } = await kafkaUser(bench.lab.admin, grants);

  const run = await runOn(incident, { kafka: connection });

  expect(countsOf(run)).toEqual({ total: 11, present: 8, deadLettered: 3 });
  expect(Object.values(statusesOf(run))).not.toContain("unknown");
  expect(run.evidence.filter(({ error }) => error !== null)).toEqual([]);
  expectKafkaClear(run);
});

test("the risk review needs no more than a run", async () => {
  const { connection } = await kafkaUser(bench.lab.admin, grants);
  const pipeline = parseConfig(configFor(incident.pipeline, { kafka: connection }), "rowtrace.yaml", {}).pipelines.get(
    PIPELINE_ID,
  );
  if (!pipeline) throw new Error("The config has no pipeline.");

  const { evidence } = await reviewRisks(pipeline, new AbortController().signal);

  expect(evidence.filter(({ error }) => error !== null)).toEqual([]);
  expect(evidence.find(({ title }) => title === "Topic config")?.answeredBy).toBe(readSecureKafka().saslSsl);
});

describe.concurrent("without", () => {
  test.for([
    ["Read", "topic", "--topic"],
    ["DescribeConfigs", "topic", "--topic"],
    ["Read", "dlq", "--topic"],
    ["Describe", "group", "--group"],
    ["Describe", "cluster", "--cluster"],
  ] as const)(
    "%s on the %s, a stage is unknown and gives the line that grants it",
    async ([operation, on, flag], { expect }) => {
      const user = await userWithout(operation, names[on]);

      const run = await runOn(incident, { kafka: user.connection });

      expect(unknownsOf(run)).toContain(
        `\`${lineFor(user, `--operation ${operation} ${flag}${on === "cluster" ? "" : ` ${names[on]}`}`)}\``,
      );
      expect(run.accounting?.lost ?? 0).toBe(0);
    },
  );

  test("Read but with Describe on the topic, a gap in the ledger is not called a loss", async ({ expect }) => {
    const user = await userWithout("Read", names.topic);
    await allow(bench.lab.admin, user.principal, [{ operation: "Describe", on: "topic", name: names.topic }]);

    // With only the group named there are no dead letters, and a full view would find the three lost.
    const toNow = { ...incident, window: { ...incident.window, to: new Date().toISOString() } };
    const run = await runOn(toNow, { kafka: user.connection, pipeline: { consumer: { group: names.group } } });

    expect(run).toMatchObject({ outcome: "cannot-tell", accounting: { lost: 0, unknown: 3 } });
    expect(unknownsOf(run)).toContain(lineFor(user, `--operation Read --topic ${names.topic}`));
  });

  test("any ACL, nothing is counted", async ({ expect }) => {
    const user = await kafkaUser(bench.lab.admin, []);
    const run = await runOn(incident, { kafka: user.connection });
    expect(run).toMatchObject({ outcome: "cannot-tell", accounting: null });
    expect(unknownsOf(run)).toContain(lineFor(user, `--operation Read --topic ${names.topic}`));
  });

  test("Describe on a pattern's topic, its group names it, or else the run says that some may be hidden", async ({
    expect,
  }) => {
    const { connection } = await kafkaUser(bench.lab.admin, documentedGrants([names.dlq], [names.group, "idle"]));
    const kafka = { connection: "events", topicPattern: `${names.topic}.*` };
    const topicsOf = async (group: string) => {
      const run = await runOn(incident, { kafka: connection, pipeline: { kafka, consumer: { group } } });
      return Object.fromEntries(run.topics?.map(({ topic, verdict }) => [topic, verdict.detail]) ?? []);
    };
    expect((await topicsOf(names.group))[names.topic]).toContain("lacks");
    expect((await topicsOf("idle"))["other topics"]).toContain("Kafka may hide topics");
  });

  test("DescribeConfigs on the dead letters, only their retention is not read", async ({ expect }) => {
    const run = await runOn(incident, { kafka: (await userWithout("DescribeConfigs", names.dlq)).connection });
    expect(countsOf(run)).toEqual({ total: 11, present: 8, deadLettered: 3 });
    expect(evidenceTitled(run, "Dead-letter config").error).toContain("lacks DescribeConfigs");
  });

  test("Describe on the cluster and with logDirs off, the stage says what it did not ask", async ({ expect }) => {
    const { connection } = await userWithout("Describe", names.cluster);
    const run = await runOn(incident, { kafka: { ...connection, logDirs: false } });
    expect(findingsOf(run, "kafka").map(({ rule }) => rule)).toEqual(["kafka.disks-skipped", "kafka.weak-durability"]);
  });
});

test("the line for a group with an awkward name grants it, when pasted", async () => {
  const group = "it's `a` $(group)";
  const user = await kafkaUser(bench.lab.admin, grants);
  const commits = () =>
    openKafka(configured(user.connection))
      .group(group, names.topic)
      .commits([0], () => true);
  const [, line = ""] = ((await commits()) as Gap).remedy.split("`");
  const { folder, paste } = terminal();
  fs.writeFileSync(path.join(folder, "admin.properties"), "");

  // The lab's administrator is whoever comes in by the plaintext listener.
  await paste(line.replace(readSecureKafka().saslSsl, readEndpoints().kafka.brokers.join()));

  expect(await waitFor("the ACL to hold", async () => (await commits()).ok)).toBe(true);
});

test("a client certificate's principal is named as the broker has it", async () => {
  const { ca } = readCertificates();
  const pair = await issueCertificate(ca, `reader-${names.topic}`, [], "/C=DE/O=Shop, Inc./OU=Data");
  const layout = () =>
    openKafka(configured({ brokers: readSecureKafka().ssl, tls: { ca, ...pair } }))
      .topic(names.topic)
      .layout();
  const [, principal = ""] = /--allow-principal '(.*?)'/.exec(((await layout()) as Gap).remedy) ?? [];

  await allow(bench.lab.admin, principal, grants);

  expect(principal).toBe(`User:CN=reader-${names.topic},OU=Data,O=Shop\\, Inc.,C=DE`);
  expect((await layout()).ok).toBe(true);
});

test("commands hold no secret, and work with the docs' files", async () => {
  const run = await runOn(incident, { kafka: scramConnection() });
  const { folder, paste, follow } = terminal(configFor(incident.pipeline, { kafka: scramConnection() }));
  const commits = evidenceTitled(run, "Committed offsets");

  const [dirs, described, records] = await Promise.all([
    paste(evidenceTitled(run, "Log dirs").text),
    paste(commits.text),
    paste(evidenceTitled(run, "Dead letters").text),
    follow(run, "save"),
  ]);

  expect(JSON.stringify(run)).not.toContain(readSecureKafka().password);
  expect(dirs).toContain(`"${names.topic}-2"`);
  const rows = described
    .trim()
    .split("\n")
    .slice(1)
    .map((line) => line.split(/\s+/).slice(2, 4));
  expect(rows.sort()).toEqual(commits.rows);
  const saved = fs.readFileSync(path.join(folder, run.plan?.files?.[0]?.name ?? ""), "utf8");
  for (const { id } of incident.batch)
    expect([records, saved]).toEqual([expect.stringContaining(id), expect.stringContaining(id)]);

  await expect(follow(run, "replay")).rejects.toThrow(/authorization failed/i);
  await allow(bench.lab.admin, `User:${readSecureKafka().username}`, [
    { operation: "Write", on: "topic", name: names.topic },
  ]);
  const end = async () =>
    Number((await bench.lab.admin.fetchTopicOffsets(names.topic)).find(({ partition }) => partition === 2)?.high);
  const before = await end();
  await follow(run, "replay");
  expect(await end()).toBe(before + 3);
});
