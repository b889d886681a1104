import type { Answer, Call, Recorder } from "@/lib/core/evidence/recorder";
import type { KafkaConnection } from "@/lib/model/connections";
import { distinct } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import { KafkaAccess } from "./access";
import { DESCRIBE_CLUSTER, describeConfigs, describeTopic, readTopic } from "./acls";
import { GroupReader } from "./group";
import { OFFSETS_TOPIC, READ_UNCOMMITTED, TOPIC_DENIED, UNKNOWN_TOPIC } from "./protocol";
import { TopicReader } from "./topic";
import { unreported } from "./topic-settings";

const TOPIC_RESOURCE = 2;
const TIMESTAMP_TYPE = "message.timestamp.type";
const NOBODYS_TOPIC = "no-such-topic.rowtrace";
const MOST_COMMAND_LINES = 50;

export interface Seek {
  partition: number;
  atMs: number;
}

/** With two clusters in one run, each call's title says which was asked. */
class NamedAccess extends KafkaAccess {
  constructor(
    connection: KafkaConnection,
    recorder: Recorder,
    private readonly role: string,
  ) {
    super(connection, recorder);
  }

  override record<T>(
    call: Omit<Call, "source" | "address">,
    perform: (signal: AbortSignal) => Promise<Answer<T>>,
  ): Promise<Observed<T>> {
    return super.record({ ...call, title: `${this.role}: ${call.title}` }, perform);
  }
}

/** The named reads of one end of a mirror. */
export class MirrorCluster {
  readonly #kafka: KafkaAccess;

  constructor(connection: KafkaConnection, recorder: Recorder, role: "Source" | "Target") {
    this.#kafka = new NamedAccess(connection, recorder, role);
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
      const args = { topics: [OFFSETS_TOPIC], allowAutoTopicCreation: false };
      const { brokers } = await wire.sendToAny("Metadata", args, signal);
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

  topicsNamed(fits: (name: string) => boolean): Promise<Observed<string[]>> {
    const text = this.#kafka.tool("kafka-topics.sh", "--list");
    return this.#kafka.record({ title: "Topics with a like name", text, live: true }, async (signal) => {
      const args = { topics: [], allowAutoTopicCreation: false };
      const { topicMetadata } = await this.#kafka.wire.sendToAny("Metadata", args, signal);
      const value = topicMetadata.map(({ topic }) => topic).filter(fits);
      if (value.length === 0) await this.#requireAllTopicsShown(signal);
      return { value, columns: ["topic"], rows: value.map((topic) => [topic]) };
    });
  }

  restamps(topic: string): Promise<Observed<boolean>> {
    const text = this.#kafka.tool("kafka-configs.sh", "--describe", "--all", "--topic", topic);
    return this.#kafka.record({ title: "Timestamp type", text, live: true }, async (signal) => {
      const resources = [{ type: TOPIC_RESOURCE, name: topic, configNames: [TIMESTAMP_TYPE] }];
      const answer = await this.#kafka.wire.sendToAny("DescribeConfigs", { resources }, signal);
      const { errorCode = UNKNOWN_TOPIC, configEntries = [] } = answer.resources[0] ?? {};
      this.#kafka.failOnError(errorCode, describeConfigs(topic));
      const type = configEntries.find(({ configName }) => configName === TIMESTAMP_TYPE)?.configValue ?? null;
      if (type === null) throw unreported(topic, TIMESTAMP_TYPE);
      return { value: type === "LogAppendTime", columns: ["setting", "value"], rows: [[TIMESTAMP_TYPE, type]] };
    });
  }

  /** For each seek, the first offset stamped at or after its time, or null where there is none. */
  seek(title: string, topic: string, seeks: Seek[]): Promise<Observed<(bigint | null)[]>> {
    const lines = seeks.map(({ partition, atMs }) =>
      this.#kafka.tool("kafka-get-offsets.sh", "--topic-partitions", `${topic}:${partition}`, "--time", atMs),
    );
    const more = lines.length - MOST_COMMAND_LINES;
    const text = [...lines.slice(0, MOST_COMMAND_LINES), ...(more > 0 ? [`# and ${more} more`] : [])].join("\n");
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

  /** A list silently leaves out what the user may not describe. Only asking by name is refused aloud. */
  async #requireAllTopicsShown(signal: AbortSignal): Promise<void> {
    const args = { topics: [NOBODYS_TOPIC], allowAutoTopicCreation: false };
    const { topicMetadata } = await this.#kafka.wire.sendToAny("Metadata", args, signal);
    if (topicMetadata[0]?.topicErrorCode !== TOPIC_DENIED) return;
    throw this.#kafka.denied(
      describeTopic("*"),
      "The copy is not under its expected name, and Rowtrace's user may not see every topic to look for another.",
      "Or check that the mirror copies the topic, and check its `sourceAlias`, `separator` and `naming`.",
    );
  }

  async #leadersOf(topic: string): Promise<Map<number, string | undefined>> {
    const { recorder, wire, bootstrap } = this.#kafka;
    const args = { topics: [topic], allowAutoTopicCreation: false };
    const { brokers, topicMetadata } = await recorder.limit(bootstrap, (signal) =>
      wire.sendToAny("Metadata", args, signal),
    );
    const addresses = new Map(brokers.map(({ nodeId, host, port }) => [nodeId, `${host}:${port}`]));
    return new Map(
      topicMetadata[0]?.partitionMetadata.map(({ partitionId, leader }) => [partitionId, addresses.get(leader)]),
    );
  }
}
