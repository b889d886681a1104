import { randomUUID } from "node:crypto";
import { createRequire } from "node:module";
import kafkajs, { type Admin, type Kafka, type KafkaMessage, type Producer } from "kafkajs";
import { succeeds, waitFor } from "../wait";

interface RequestQueue {
  pending: unknown[];
  throttledUntil: number;
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
}

// An idle kafkajs connection re-arms a timer about a thousand times a second, which the servers beside it would feel.
const { prototype: queue } = createRequire(import.meta.url)("kafkajs/src/network/requestQueue") as {
  prototype: RequestQueue;
};
const scheduleCheck = queue.scheduleCheckPendingRequests;
queue.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0 || this.throttledUntil > Date.now()) scheduleCheck.call(this);
};

export function kafkaClient(brokers: string[], retries = 8): Kafka {
  return new kafkajs.Kafka({
    brokers,
    clientId: "rowtrace-lab",
    logLevel: kafkajs.logLevel.NOTHING,
    connectionTimeout: 20_000,
    retry: { retries, initialRetryTime: 100 },
  });
}

export async function connectProducer(kafka: Kafka): Promise<Producer> {
  const producer = kafka.producer({
    allowAutoTopicCreation: false,
    createPartitioner: kafkajs.Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  return producer;
}

/** If one partition of a new topic refuses a send, kafkajs sends all of it again, and the others then have it twice. */
export async function untilServed(admin: Admin, topic: string): Promise<void> {
  await waitFor(`topic ${topic}`, async () => (await admin.listTopics()).includes(topic));
  await waitFor(`every leader of ${topic} to answer`, () => succeeds(admin.fetchTopicOffsets(topic)));
}

export async function pingKafka(brokers: string[]): Promise<void> {
  const admin = kafkaClient(brokers, 0).admin();
  try {
    await admin.connect();
    if ((await admin.describeCluster()).brokers.length === 0) throw new Error("No broker has registered yet.");
  } finally {
    await admin.disconnect();
  }
}

/** Everything that a topic without markers holds now. The group it uses is deleted afterwards. */
export async function readTopic(kafka: Kafka, admin: Admin, topic: string): Promise<KafkaMessage[]> {
  const filled = (await admin.fetchTopicOffsets(topic)).filter(({ low, high }) => low !== high);
  const unreadEnds = new Map(filled.map(({ partition, high }) => [partition, BigInt(high)]));
  const messages: KafkaMessage[] = [];
  if (unreadEnds.size === 0) return messages;
  const groupId = `lab-reader-${randomUUID()}`;
  const consumer = kafka.consumer({ groupId, maxWaitTimeInMs: 100, allowAutoTopicCreation: false });
  try {
    await consumer.connect();
    await consumer.subscribe({ topic, fromBeginning: true });
    await consumer.run({
      eachBatch: ({ batch }) => {
        messages.push(...batch.messages);
        if (BigInt(batch.lastOffset()) + 1n >= (unreadEnds.get(batch.partition) ?? 0n))
          unreadEnds.delete(batch.partition);
        return Promise.resolve();
      },
    });
    await waitFor(`the records of ${topic}`, () => unreadEnds.size === 0);
  } finally {
    await consumer.disconnect();
  }
  await admin.deleteGroups([groupId]);
  return messages;
}
