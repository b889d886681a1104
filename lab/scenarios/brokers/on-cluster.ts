import fs from "node:fs";
import type { PartitionMetadata } from "kafkajs";
import { z } from "zod";
import { connectProducer, kafkaClient } from "../../clients/kafka";
import type { Lab } from "../../harness/connections";
import type { Expectation } from "../../harness/expectation";
import { PARTITIONS } from "../../harness/orders";
import { Pipeline, type TimeWindow } from "../../harness/pipeline";
import type { Bench, Case } from "../../harness/scenario";
import { labPath } from "../../paths";
import { PLAIN_TABLE, PlainConsumer } from "../../programs/plain-consumer";
import { askCluster, BROKER_IDS, clusterAddresses, ensureCluster } from "../../services/cluster";
import { succeeds, waitFor } from "../../wait";

export const THREE_BROKERS: { name: string; ensure: () => Promise<void> } = { name: "cluster", ensure: ensureCluster };

/** The same bench, with the three brokers in place of the lab's one. */
export async function onCluster<T>(bench: Bench, work: (bench: Bench) => Promise<T>): Promise<T> {
  const brokers = clusterAddresses();
  const kafka = kafkaClient(brokers.slice(0, 1));
  const admin = kafka.admin();
  const producer = await connectProducer(kafka);
  try {
    await admin.connect();
    const lab: Lab = {
      ...bench.lab,
      endpoints: { ...bench.lab.endpoints, kafka: { brokers } },
      kafka,
      admin,
      producer,
    };
    return await work({ ...bench, lab });
  } finally {
    await Promise.all([producer.disconnect(), admin.disconnect()]);
  }
}

export async function clusterPipeline(
  { lab }: Bench,
  label: string,
  replicasOf: (partition: number) => number[],
  topicConfig: Record<string, string>,
): Promise<Pipeline> {
  const replicas = Array.from({ length: PARTITIONS }, (_, partition) => replicasOf(partition));
  const pipeline = new Pipeline(lab, label, { noConnector: true, engine: PLAIN_TABLE, replicas, topicConfig });
  await pipeline.create();
  for (const id of BROKER_IDS) {
    const knows = () => askCluster((admin) => admin.fetchTopicMetadata({ topics: [pipeline.names.topic] }), id);
    await waitFor(`broker ${id} to hear of the topic`, () => succeeds(knows()));
  }
  // If one partition is not ready, kafkajs sends the others' records a second time.
  await waitFor("every leader to answer", () => succeeds(lab.admin.fetchTopicOffsets(pipeline.names.topic)));
  return pipeline;
}

/** Waits until the controller has the partitions so. A topic with a leaderless partition never passes. */
export async function untilLayout(
  { names: { topic } }: Pipeline,
  what: string,
  holds: (partition: PartitionMetadata) => boolean,
): Promise<void> {
  await waitFor(what, async () => {
    const layout = await askCluster((admin) => admin.fetchTopicMetadata({ topics: [topic] })).catch(() => null);
    return layout?.topics[0]?.partitions.every(holds);
  });
}

/** Starts the pipeline's consumer, and waits until it has written and committed everything. */
export async function consume(bench: Bench, pipeline: Pipeline): Promise<PlainConsumer> {
  const consumer = new PlainConsumer(pipeline);
  bench.onCleanup(() => consumer.stop());
  await consumer.start();
  await pipeline.settle();
  return consumer;
}

/** An instant after every record so far, and before every later one. */
export async function boundary(): Promise<string> {
  const atMs = Date.now() + 1;
  await waitFor("the clock to move", () => Date.now() > atMs, { intervalMs: 1 });
  return new Date(atMs).toISOString();
}

export function configOf({ lab, names }: Pipeline, producer?: object): NonNullable<Case["config"]> {
  const { url, cluster, reader } = lab.endpoints.clickhouse;
  return {
    connections: {
      events: { kind: "kafka", brokers: lab.endpoints.kafka.brokers },
      warehouse: { kind: "clickhouse", url, cluster, ...reader },
    },
    pipeline: {
      timezone: "UTC",
      kafka: { connection: "events", topic: names.topic },
      ...(producer && { producer }),
      consumer: { group: names.group },
      sink: { connection: "warehouse", database: names.database, table: names.table },
      identity: { field: "id", column: "id" },
    },
  };
}

const resultSchema = z.object({
  verdict: z.object({ stage: z.string().nullable() }),
  stages: z.array(z.object({ id: z.string(), findings: z.array(z.object({ rule: z.string() })) })),
});

export interface BrokerCase extends Pick<Case, "name" | "upstream"> {
  pipeline: Pipeline;
  window: TimeWindow;
  producer?: object;
  expected: Expectation;
  /** Every finding of the Kafka stage, without the prefix. */
  kafka: string[];
  /** The stage that the verdict points to. */
  verdict: string | null;
}

/** A scenario may use several topics and windows. Its results lie under the name of its `main` pipeline. */
export function caseOf(main: Pipeline, { pipeline, window, producer, kafka, verdict, ...rest }: BrokerCase): Case {
  const audit = (): Promise<string[]> => {
    const file = labPath("scenarios", main.names.topic, rest.name, "result.json");
    const result = resultSchema.parse(JSON.parse(fs.readFileSync(file, "utf8")));
    const findings = result.stages.find(({ id }) => id === "kafka")?.findings ?? [];
    const said = findings
      .map(({ rule }) => rule.replace("kafka.", ""))
      .sort()
      .join();
    const wanted = kafka.toSorted().join();
    return Promise.resolve([
      ...(said === wanted ? [] : [`findings of kafka: expected "${wanted}", got "${said}"`]),
      ...(result.verdict.stage === verdict
        ? []
        : [`verdict: expected ${String(verdict)}, got ${String(result.verdict.stage)}`]),
    ]);
  };
  const flags = ["--from", window.from, "--to", window.to];
  return { ...rest, variant: { identity: true, groupOnly: true }, config: configOf(pipeline, producer), flags, audit };
}
