import { beforeAll, describe, expect, test } from "vitest";
import { API_KEYS } from "@/lib/kafka/client/protocol";
import { Bench, type Incident } from "./support/bench";
import { configFor, type ConfigChanges } from "./support/config";
import { doctorOn, issuesIn, unpassed } from "./support/doctor";
import {
  endlessLog,
  fetchOf,
  redpanda,
  threeReplicas,
  tieredStorage,
  withoutSettings,
} from "./support/kafka-disguises";
import { answered, openKafka } from "./support/kafka-reader";
import { tapKafka, type Disguise } from "./support/kafka-tap";
import { review } from "./support/review";
import { countsOf, findingsOf, placesIn, placesOf, runOn } from "./support/run";

const LOST = { total: 11, present: 8, lost: 3 };
const WHOLE_LOG = 1000n;

const bench = new Bench({ oneNode: true });
let drop: Incident;

beforeAll(async () => {
  drop = await bench.refusedBatch("disguised");
});

const through = async (disguise: Disguise): Promise<ConfigChanges> => ({
  kafka: { brokers: [(await tapKafka(disguise)).address] },
});

describe("tiered storage", () => {
  test("is read, by fetches that a broker with nothing remote answers at once", async () => {
    const tap = await tapKafka(tieredStorage(WHOLE_LOG, 2000));
    const run = await runOn(drop, { kafka: { brokers: [tap.address] } });

    expect(countsOf(run)).toEqual(LOST);
    expect(placesIn(run, "lost")).toEqual(placesOf(drop.batch));
    const fetches = tap.requests.filter(({ apiKey }) => apiKey === API_KEYS.Fetch).map(fetchOf);
    expect(new Set(fetches.map(({ minBytes }) => minBytes))).toEqual(new Set([0]));
  });

  test("that never answers is named, and nothing is called lost or accounted for", async () => {
    const run = await runOn(drop, await through(tieredStorage(WHOLE_LOG, Infinity)));

    expect(run.outcome).toBe("cannot-tell");
    expect(placesIn(run, "lost")).toEqual([]);
    expect(JSON.stringify(run.stages)).toContain("the remote store is down or slow");
  });

  test("is tried by doctor, though the last records are local", async () => {
    const topic = await bench.topic("tiered");
    for (const value of ["remote", "local"]) await bench.lab.producer.send({ topic, messages: [{ value }] });
    const changes = await through(tieredStorage(1n, Infinity));
    const pipeline = { kafka: { connection: "events", topic } };
    const checkup = await doctorOn(configFor(drop.pipeline, { ...changes, pipeline }));

    expect(unpassed(checkup)["kafka.records"]).toBe("problem");
    expect(issuesIn(checkup).join()).toContain("the remote store is down or slow");
  });
});

test("a log whose end is not given is unreadable, and not empty", async () => {
  const topic = openKafka([(await tapKafka(endlessLog)).address]).topic(await bench.topic("endless"));
  await answered(topic.layout());

  expect(await answered(topic.bounds(0, Date.now()))).toEqual({
    partitions: [],
    unreadable: [{ partition: 0, problem: "Its leader did not say where its log starts and ends." }],
  });
});

test("Redpanda gets no warning about min.insync.replicas, where Kafka does", async () => {
  const { clusterId } = await bench.lab.admin.describeCluster();
  const changes = await through(redpanda(clusterId));
  const [run, onKafka] = await Promise.all([runOn(drop, changes), runOn(drop, await through(threeReplicas()))]);

  expect(findingsOf(onKafka, "kafka").map(({ summary }) => summary)).toEqual(["The topic has `min.insync.replicas=1`"]);
  expect(findingsOf(run, "kafka")).toEqual([]);
  expect(run.stages.find(({ id }) => id === "kafka")?.headline).toMatch(/partitions? with a leader$/);
  expect(countsOf(run)).toEqual(LOST);
  expect(unpassed(await doctorOn(configFor(drop.pipeline, changes)))).not.toHaveProperty(["kafka.config"]);
});

test("a cleanup policy that is not reported clears no check", async () => {
  const changes = await through(withoutSettings("cleanup.policy"));
  const [risks, checkup] = await Promise.all([
    review(drop.pipeline, changes),
    doctorOn(configFor(drop.pipeline, changes)),
  ]);

  expect(risks).toMatchObject({ "risk.tombstones": "unknown", "risk.log-retention": "unknown" });
  expect(issuesIn(checkup).join()).toContain("did not report `cleanup.policy`");
});
