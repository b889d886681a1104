import { succeeds, waitFor } from "../wait";
import { PARTITIONS } from "./orders";
import { RETENTION_MS, type Pipeline } from "./pipeline";

/** The connector must be stopped. */
export async function recreateTopic(pipeline: Pipeline, partitions: number = PARTITIONS): Promise<void> {
  const { admin } = pipeline.lab;
  const { topic } = pipeline.names;
  await admin.deleteTopics({ topics: [topic] });
  await waitFor(`${topic} to go`, async () => !(await admin.listTopics()).includes(topic));
  const configEntries = [{ name: "retention.ms", value: String(RETENTION_MS) }];
  const topics = [{ topic, numPartitions: partitions, replicationFactor: 1, configEntries }];
  await admin.createTopics({ topics, waitForLeaders: false });
  await waitFor(`${topic} to come back`, () => succeeds(admin.fetchTopicOffsets(topic)));
  await waitFor("Kafka to forget the old topic's commits", async () =>
    [...(await pipeline.committedOffsets()).values()].every((offset) => offset < 0n),
  );
  // Nothing may wait for a commit past the old topic's records.
  pipeline.produced.length = 0;
}
