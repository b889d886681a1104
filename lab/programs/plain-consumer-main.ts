// A consumer with no framework, as people write one: it takes a batch, and commits it and inserts it in either order.
import { z } from "zod";
import { ClickHouseNode } from "../clients/clickhouse";
import { kafkaClient } from "../clients/kafka";
import { readEndpoints } from "../endpoints";
import { settingsSchema } from "./settings";

const { brokers, topic, group, table, order, dieAtKey } = settingsSchema.parse(
  JSON.parse(z.string().parse(process.argv[2])),
);
const { clickhouse } = readEndpoints();
const node = new ClickHouseNode(clickhouse.url, clickhouse);
// The broker's shortest session, so that the group soon lets go of a member that was killed.
const timing = { sessionTimeout: 6000, heartbeatInterval: 500, rebalanceTimeout: 6000, maxWaitTimeInMs: 200 };
const consumer = kafkaClient(brokers).consumer({ groupId: group, allowAutoTopicCreation: false, ...timing });

await consumer.connect();
await consumer.subscribe({ topic, fromBeginning: true });
await consumer.run({
  autoCommit: false,
  async eachBatch({ batch }) {
    const rows = batch.messages.map(({ value }) => String(value)).join("\n");
    const next = { topic, partition: batch.partition, offset: String(BigInt(batch.lastOffset()) + 1n) };
    const commit = () => consumer.commitOffsets([next]);
    const write = () =>
      node.run(`INSERT INTO ${table} SETTINGS date_time_input_format = 'best_effort' FORMAT JSONEachRow\n${rows}`);
    const [first, second] = order === "commit-first" ? [commit, write] : [write, commit];
    await first();
    if (batch.messages.some(({ key }) => String(key) === dieAtKey)) process.kill(process.pid, "SIGKILL");
    await second();
  },
});
