import { afterAll, beforeAll, expect, test } from "vitest";
import { Pipeline, readCertificates } from "@/lab";
import { untilServed } from "@/lab/clients/kafka";
import { refuseOneBatch } from "@/lab/harness/refused-batch";
import type { Run } from "@/lib/model/run";
import { Bench, type Incident } from "./support/bench";
import { configFor, type ConfigChanges } from "./support/config";
import { confluentCloud, KEY, type Managed } from "./support/connect-clouds";
import { doctorOn, issuesIn, unpassed } from "./support/doctor";
import { review } from "./support/review";
import { countsOf, runOn } from "./support/run";

const KEPT = "risk.no-dead-letter-topic";
const DLQ_KEY = "errors.deadletterqueue.topic.name";

const bench = new Bench({ oneNode: true });
/** It has no dead-letter topic, though there is an empty one named as Confluent Cloud would name it. */
let drop: Incident;
/** Its dead letters are in a topic of such a name. */
let dead: Incident;

const dlqOf = (pipeline: Pipeline): string => `dlq-${pipeline.names.connector}`;
const noteOf = (run: Run): string | undefined => run.stages.find(({ id }) => id === "connector")?.note;

beforeAll(async () => {
  const connector: Record<string, string> = {};
  const pipeline = new Pipeline(bench.lab, "guessed", { deadLetters: true, connector });
  connector[DLQ_KEY] = dlqOf(pipeline);
  const managed = pipeline.create().then(async () => ({ pipeline, ...(await refuseOneBatch(pipeline)) }));
  [drop, dead] = await Promise.all([bench.refusedBatch("unkept"), managed]);
  const topic = dlqOf(drop.pipeline);
  await bench.lab.admin.createTopics({
    topics: [{ topic, numPartitions: 1, replicationFactor: 1 }],
    waitForLeaders: false,
  });
  await untilServed(bench.lab.admin, topic);
});

afterAll(() => bench.lab.connect.remove(dead.pipeline.names.connector));

async function onCloud({ pipeline }: Incident, changes: Partial<Managed> = {}, named = {}): Promise<ConfigChanges> {
  const url = await confluentCloud({ name: "Orders", connector: pipeline.names.connector, ...changes });
  return {
    connect: { url, ...KEY, tls: { ca: readCertificates().ca } },
    pipeline: { consumer: { connection: "workers", connector: "Orders", ...named } },
  };
}

test("the review takes failed batches to be kept only on the word of the connector's config or of Kafka", async () => {
  const kept = async (...cloud: Parameters<typeof onCloud>): Promise<string> =>
    (await review(cloud[0].pipeline, await onCloud(...cloud)))[KEPT] ?? "clear";
  const template = { [DLQ_KEY]: "dlq-${connector}" };
  const cases = {
    "no such topic": kept(drop, { id: "lcc-other" }),
    "a topic that never got a record": kept(drop),
    "the same, named in the pipeline": kept(drop, {}, { dlq: dlqOf(drop.pipeline) }),
    "a template with no topic": kept(drop, { id: "lcc-other", config: template }),
    "told that there is none": kept(drop, {}, { dlq: "none" }),
    "a template with its topic": kept(drop, { config: template }),
    "a name in the connector's config": kept(drop, { config: { [DLQ_KEY]: "orders-dlq" } }),
    "a topic with letters": kept(dead),
  };

  expect(await Promise.all(Object.entries(cases).map(async ([name, status]) => `${name}: ${await status}`))).toEqual([
    "no such topic: unknown",
    "a topic that never got a record: unknown",
    "the same, named in the pipeline: unknown",
    "a template with no topic: unknown",
    "told that there is none: high",
    "a template with its topic: clear",
    "a name in the connector's config: clear",
    "a topic with letters: clear",
  ]);
});

test("a run says that batches are dead-lettered only once it has seen a letter", async () => {
  const [unkept, kept] = await Promise.all([runOn(drop, await onCloud(drop)), runOn(dead, await onCloud(dead))]);

  expect(countsOf(unkept)).toEqual({ total: 11, present: 8, lost: 3 });
  expect([unkept, kept].map(noteOf)).toEqual([
    "Tolerance all, dead-letter topic not confirmed",
    "Failed batches are dead-lettered",
  ]);
});

test("an empty topic of the guessed name decides nothing while the config may name another", async () => {
  const changes = await onCloud(drop, { config: { [DLQ_KEY]: "********" } });
  const [run, checkup] = await Promise.all([runOn(drop, changes), doctorOn(configFor(drop.pipeline, changes))]);

  expect(countsOf(run)).toEqual({ total: 11, present: 8, unknown: 3 });
  expect(unpassed(checkup)["dead-letters.partitions"]).toBe("not-tried");
});

test("doctor passes no guess that Kafka does not bear out, and no name that the connector's config gainsays", async () => {
  const doctor = async (...cloud: Parameters<typeof onCloud>) =>
    doctorOn(configFor(cloud[0].pipeline, await onCloud(...cloud)));
  const [empty, absent, stale, used] = await Promise.all([
    doctor(drop),
    doctor(drop, { id: "lcc-other" }),
    doctor(drop, { config: { [DLQ_KEY]: "orders-dlq" } }, { dlq: dlqOf(drop.pipeline) }),
    doctor(dead),
  ]);

  expect(unpassed(empty)["dead-letters.partitions"]).toBe("warning");
  expect(unpassed(absent)).toMatchObject({ "dead-letters.partitions": "problem", "kafka.commits": "problem" });
  expect(issuesIn(stale).join()).toContain("sends its dead letters to `orders-dlq`");
  expect(Object.keys(unpassed(used)).filter((id) => /^(dead-letters|kafka|connect)\./.test(id))).toEqual([]);
});
