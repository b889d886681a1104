// A producer with the fault of sarama before 1.43.3. It asks for the leaders again when a broker says that it is not
// one, or hangs up. A storage error is neither, so after a disk fails it goes on sending to the old leader.
import { createRequire } from "node:module";
import readline from "node:readline";
import type { Cluster, Message } from "kafkajs";
import { kafkaClient } from "../clients/kafka";

const REFRESHES_ON = ["NOT_LEADER_FOR_PARTITION", "UNKNOWN_TOPIC_OR_PARTITION", "LEADER_NOT_AVAILABLE"];
const TRIES = 3;

// kafkajs's own producer refreshes on every error, so this one is built on the layer below it.
const load = createRequire(import.meta.url);
const KafkaCluster = load("kafkajs/src/cluster") as new (options: object) => Cluster;
const socketFactory = (load("kafkajs/src/network/socketFactory") as () => unknown)();

const [topic = "", ...brokers] = process.argv.slice(2);
const logger = kafkaClient(brokers).logger();
const timing = { connectionTimeout: 20_000, requestTimeout: 60_000, metadataMaxAge: 600_000 };
const cluster = new KafkaCluster({ brokers, logger, socketFactory, clientId: "stale-producer", ...timing });
await cluster.connect();
await cluster.addTargetTopic(topic);

async function send(partition: number, messages: Message[]): Promise<{ baseOffset: string } | { error: string }> {
  for (let attempt = 1; ; attempt++) {
    try {
      const leader = cluster.findTopicPartitionMetadata(topic).find(({ partitionId }) => partitionId === partition);
      const broker = await cluster.findBroker({ nodeId: String(leader?.leader) });
      const topicData = [{ topic, partitions: [{ partition, messages }] }];
      const answer = (await broker.produce({ topicData })) as { topics: { partitions: { baseOffset: string }[] }[] };
      return { baseOffset: answer.topics[0]?.partitions[0]?.baseOffset ?? "" };
    } catch (error) {
      const { type } = error as { type?: string };
      if (attempt === TRIES) return { error: type ?? String(error) };
      if (type === undefined || REFRESHES_ON.includes(type)) await cluster.refreshMetadata();
    }
  }
}

for await (const line of readline.createInterface(process.stdin)) {
  const { partition, messages } = JSON.parse(line) as { partition: number; messages: Message[] };
  console.log(JSON.stringify(await send(partition, messages)));
}
await cluster.disconnect();
