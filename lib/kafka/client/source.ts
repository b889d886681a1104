import type { Recorder } from "@/lib/core/evidence/recorder";
import type { KafkaConnection } from "@/lib/model/connections";
import { distinct } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import { KafkaAccess } from "./access";
import { DESCRIBE_CLUSTER, describeTopic, readTopic } from "./acls";
import { GroupReader } from "./group";
import { OFFSETS_TOPIC, READ_UNCOMMITTED, TOPIC_DENIED } from "./protocol";
import { atMost, TopicReader } from "./topic";
import { unreported } from "./topic-settings";

const TIMESTAMP_TYPE = "message.timestamp.type";
const NOBODYS_TOPIC = "no-such-topic.rowtrace";

export type { FetchedRecord } from "./record-batch";
export type { FoundMark } from "./topic";
export type { TopicReader };

/** All that the rest of Rowtrace can do with Kafka: named reads of a cluster, a topic or a group. */
export class KafkaSource {
  readonly #kafka: KafkaAccess;

  /** With a mirror's two clusters in one run, each call's title starts with the `role` of the one that was asked. */
  constructor(connection: KafkaConnection, recorder: Recorder, role?: "Source" | "Target") {
    this.#kafka = new KafkaAccess(connection, recorder, role);
  }

  topic(name: string): TopicReader {
    return new TopicReader(this.#kafka, name);
  }

  group(name: string, topic: string): GroupReader {
    return new GroupReader(this.#kafka, name, topic);
  }

  /** Each broker knows only the groups that it coordinates. */
  consumerGroups(): Promise<Observed<string[]>> {
    const { wire } = this.#kafka;
    const text = this.#kafka.tool("kafka-consumer-groups.sh", "--list");
    return this.#kafka.record({ title: "Consumer groups", text, live: true }, async (signal) => {
      // Without this right, brokers leave out the groups that the user may not describe, and do not say so.
      if (!(await wire.sendToAny("ClusterRights", {}, signal)).mayDescribe) {
        throw this.#kafka.denied(
          DESCRIBE_CLUSTER,
          "The list of groups may be partial, since Rowtrace's user lacks Describe on the cluster.",
        );
      }
      const { brokers } = await this.#kafka.metadata([OFFSETS_TOPIC], signal);
      const answers = await Promise.all(
        brokers.map(({ host, port }) => wire.send(`${host}:${port}`, "ListGroups", {}, signal)),
      );
      for (const { errorCode } of answers) this.#kafka.failOnError(errorCode, DESCRIBE_CLUSTER);
      const consumers = answers
        .flatMap(({ groups }) => groups)
        .filter(({ protocolType }) => protocolType !== "connect");
      const value = distinct(consumers.map(({ groupId }) => groupId)).sort();
      return { value, columns: ["group"], rows: value.map((group) => [group]) };
    });
  }

  /** Kafka leaves out, without a word, the topics that the user may not describe. */
  topics(): Promise<Observed<string[]>> {
    return this.#listTopics("Topics", (names) => names.sort());
  }

  /** Whether `topics` leaves none out. */
  showsAllTopics(): Promise<Observed<boolean>> {
    const text = this.#kafka.tool("kafka-topics.sh", "--describe", "--topic", NOBODYS_TOPIC);
    return this.#kafka.record({ title: "Access to any topic", text, live: true }, async (signal) => {
      const value = !(await this.#hidesTopics(signal));
      return { value, columns: ["may describe"], rows: [[value ? "yes" : "no"]] };
    });
  }

  topicsNamed(fits: (name: string) => boolean): Promise<Observed<string[]>> {
    return this.#listTopics("Topics with a like name", async (names, signal) => {
      if (!names.some(fits)) await this.#requireAllTopicsShown(signal);
      return names.filter(fits);
    });
  }

  restamps(topic: string): Promise<Observed<boolean>> {
    const text = this.#kafka.tool("kafka-configs.sh", "--describe", "--all", "--topic", topic);
    return this.#kafka.record({ title: "Timestamp type", text, live: true }, async (signal) => {
      const type = (await this.#kafka.configOf(topic, [TIMESTAMP_TYPE], signal)).get(TIMESTAMP_TYPE) ?? null;
      if (type === null) throw unreported(topic, TIMESTAMP_TYPE);
      return { value: type === "LogAppendTime", columns: ["setting", "value"], rows: [[TIMESTAMP_TYPE, type]] };
    });
  }

  /** For each seek, the first offset stamped at or after its time, or null where there is none. */
  seek(
    title: string,
    topic: string,
    seeks: { partition: number; atMs: number }[],
  ): Promise<Observed<(bigint | null)[]>> {
    const text = atMost(seeks, "more", ({ partition, atMs }) =>
      this.#kafka.tool("kafka-get-offsets.sh", "--topic-partitions", `${topic}:${partition}`, "--time", atMs),
    );
    return this.#kafka.record({ title, text, long: true }, async () => {
      const leaders = await this.#leadersOf(topic);
      const value: (bigint | null)[] = [];
      // One request cannot name a partition twice.
      for (const { partition, atMs } of seeks) {
        const leader = leaders.get(partition);
        if (!leader) throw new Error(`Partition ${partition} of ${topic} has no leader.`);
        const topics = [{ topic, partitions: [{ partition, timestamp: atMs }] }];
        const args = { isolationLevel: READ_UNCOMMITTED, topics };
        const answer = (await this.#kafka.sendLimited(leader, "ListOffsets", args)).responses[0]?.partitions[0];
        if (!answer) throw new Error(`Kafka's answer left out partition ${partition} of ${topic}.`);
        this.#kafka.failOnError(answer.errorCode, readTopic(topic));
        value.push(answer.offset === "-1" ? null : BigInt(answer.offset));
      }
      const rows = seeks.map(({ partition, atMs }, index) => [partition, atMs, value[index] ?? null]);
      return { value, columns: ["partition", "time", "offset"], rows };
    });
  }

  close(): void {
    this.#kafka.wire.close();
  }

  #listTopics(
    title: string,
    choose: (names: string[], signal: AbortSignal) => string[] | Promise<string[]>,
  ): Promise<Observed<string[]>> {
    const text = this.#kafka.tool("kafka-topics.sh", "--list");
    return this.#kafka.record({ title, text, live: true }, async (signal) => {
      const names = (await this.#kafka.metadata([], signal)).topicMetadata.map(({ topic }) => topic);
      const value = await choose(names, signal);
      return { value, columns: ["topic"], rows: value.map((topic) => [topic]) };
    });
  }

  /** A list silently leaves out what the user may not describe. Only asking by name is refused aloud. */
  async #hidesTopics(signal: AbortSignal): Promise<boolean> {
    const { topicMetadata } = await this.#kafka.metadata([NOBODYS_TOPIC], signal);
    return topicMetadata[0]?.topicErrorCode === TOPIC_DENIED;
  }

  async #requireAllTopicsShown(signal: AbortSignal): Promise<void> {
    if (!(await this.#hidesTopics(signal))) return;
    throw this.#kafka.denied(
      describeTopic("*"),
      "The copy is not under its expected name, and Rowtrace's user may not see every topic to look for another.",
      "Or check that the mirror copies the topic, and check its `sourceAlias`, `separator` and `naming`.",
    );
  }

  async #leadersOf(topic: string): Promise<Map<number, string | undefined>> {
    const { recorder, bootstrap } = this.#kafka;
    const { brokers, topicMetadata } = await recorder.limit(bootstrap, (limit) => this.#kafka.metadata([topic], limit));
    const addresses = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, `${host}:${port}`]));
    return new Map(
      topicMetadata[0]?.partitionMetadata.map(({ partitionId, leader }) => [partitionId, addresses.get(leader)]),
    );
  }
}
