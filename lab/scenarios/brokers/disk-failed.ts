import assert from "node:assert/strict";
import { expectation, withNeverProduced, type Verdict } from "../../harness/expectation";
import { orders, PARTITIONS } from "../../harness/orders";
import type { Pipeline } from "../../harness/pipeline";
import type { Bench, Scenario } from "../../harness/scenario";
import { confirmFates, observeFates } from "../../harness/truth";
import { Dropped, StaleProducer } from "../../programs/stale-producer";
import { clusterAddresses, failDisk } from "../../services/cluster";
import { boundary, caseOf, clusterPipeline, consume, onCluster, THREE_BROKERS, untilLayout } from "./on-cluster";

const NAME = "disk-failed";
const BROKER = 2;
const ROUNDS = 10;
const ONE_COPY = { "min.insync.replicas": "1" };
const HARMED = [NAME, "under-replicated", "weak-durability"];

const ledByBroker = (partition: number): boolean => partition % 2 === 1;
const replicasOf = (partition: number): number[] => (ledByBroker(partition) ? [BROKER, 3] : [1, 3]);

/** Sends a record to every partition, again and again. Gives those that the producer gave up. */
async function sendRounds(pipeline: Pipeline, producer: StaleProducer) {
  const dropped: { id: string; partition: number; error: string }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    const nowMs = Date.now();
    for (const order of orders(PARTITIONS)) {
      await pipeline
        .produce([order], () => nowMs, producer)
        .catch((error: unknown) => {
          if (!(error instanceof Dropped)) throw error;
          dropped.push({ id: order.id, partition: order.partition, error: error.message });
        });
    }
  }
  return dropped;
}

async function failUnderTraffic(bench: Bench, pipeline: Pipeline, sound: Pipeline) {
  const producer = new StaleProducer(pipeline.names.topic, clusterAddresses());
  try {
    const from = await boundary();
    assert.deepEqual(await sendRounds(pipeline, producer), []);
    await sound.produce(orders(ROUNDS * PARTITIONS));
    const { disk, partitionsOf } = failDisk(BROKER, pipeline.names.topic, 1);
    for (const own of [pipeline, sound]) {
      const held = partitionsOf(own.names.topic);
      await untilLayout(
        own,
        "the leaders to move",
        ({ partitionId, isr }) => !(held.includes(partitionId) && isr.includes(BROKER)),
      );
    }
    const dropped = await sendRounds(pipeline, producer);
    await onCluster(bench, ({ lab }) => sound.produce(orders(ROUNDS * PARTITIONS), undefined, lab.producer));
    const quiet = partitionsOf(pipeline.names.topic).filter(ledByBroker);
    return { window: { from, to: await boundary() }, disk, dropped, quiet };
  } finally {
    await producer.stop();
  }
}

export const diskFailed: Scenario = {
  name: NAME,
  summary: "One of a live broker's two log dirs fails, the leaders move, and a producer keeps to the old one",
  needs: THREE_BROKERS,
  exclusive: true,
  stage: (outer) =>
    onCluster(outer, async (bench) => {
      const pipeline = await clusterPipeline(bench, NAME, replicasOf, ONE_COPY);
      // Its producer follows the leaders, so the same disk silences none of its partitions.
      const sound = await clusterPipeline(bench, `${NAME}-sound`, replicasOf, ONE_COPY);
      const { window, disk, dropped, quiet } = await failUnderTraffic(outer, pipeline, sound);
      assert.deepEqual(
        dropped.map(({ partition, error }) => `${partition} ${error}`).sort(),
        quiet.flatMap((partition) => Array<string>(ROUNDS).fill(`${partition} KAFKA_STORAGE_ERROR`)),
        "The producer did not keep to the old leader.",
      );
      await Promise.all([consume(bench, pipeline), consume(bench, sound)]);
      const [fates, soundFates] = [await observeFates(pipeline, window), await observeFates(sound, window)];
      confirmFates(fates, {});
      confirmFates(soundFates, {});

      const failed = { stage: "kafka", rule: "kafka.disk-failed", phrases: [`broker ${BROKER}`, disk] };
      const named = new RegExp(`partitions? ${quiet.join("(, | and )")} went quiet`);
      const verdict = (...more: string[]): Verdict => ({
        outcome: "cannot-tell",
        blamed: "kafka",
        findings: [
          failed,
          {
            stage: "kafka",
            rule: "kafka.stale-producer",
            phrases: [named, "stale", "sarama before 1.43.3", "Filebeat", "restart the producer", ...more],
          },
        ],
      });
      const stale = { pipeline, window, kafka: [...HARMED, "stale-producer"], verdict: "kafka" };
      const short = expectation(pipeline, fates, { ...verdict(), outcome: "rows-missing", blamed: "upstream" });
      return {
        pipeline,
        window,
        cases: [
          caseOf(pipeline, { ...stale, name: "undeclared", expected: expectation(pipeline, fates, verdict()) }),
          caseOf(pipeline, {
            ...stale,
            name: "filebeat",
            producer: { client: "filebeat", version: "8.16.1" },
            kafka: [...stale.kafka, "faulty-client"],
            expected: expectation(pipeline, fates, verdict("`filebeat 8.16.1` is one of them")),
          }),
          caseOf(pipeline, {
            ...stale,
            name: "ids",
            upstream: { ids: [...pipeline.produced, ...dropped].map(({ id }) => id) },
            expected: withNeverProduced(short, dropped.length),
          }),
          caseOf(pipeline, {
            name: "sound-producer",
            pipeline: sound,
            window,
            kafka: HARMED,
            verdict: "kafka",
            expected: expectation(sound, soundFates, {
              outcome: "stage-failing",
              blamed: "kafka",
              findings: [failed],
            }),
          }),
        ],
      };
    }),
};
