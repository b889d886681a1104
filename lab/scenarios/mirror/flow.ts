import { randomBytes } from "node:crypto";
import type { Admin, Kafka } from "kafkajs";
import { ConnectRest } from "../../clients/connect";
import { connectProducer, kafkaClient, readTopic } from "../../clients/kafka";
import { PARTITIONS } from "../../harness/orders";
import { RETENTION_MS, type Pipeline, type Produced } from "../../harness/pipeline";
import type { Bench } from "../../harness/scenario";
import { ensureStandby, type Standby } from "../../services/mirror";
import { succeeds, waitFor } from "../../wait";

const PACKAGE = "org.apache.kafka.connect.mirror";
const BYTES = "org.apache.kafka.connect.converters.ByteArrayConverter";

type Settings = Record<string, string>;

export interface FlowOptions {
  naming?: "default" | "identity";
  separator?: string;
  heartbeats?: boolean;
  /** More keys for MirrorSourceConnector. */
  source?: Settings;
}

/** The target's partitions start this far on, so that equal offsets never stand for equal records. */
const headStartOf = (partition: number): number => 100 + 7 * partition;

/** MirrorMaker 2 from the lab's cluster to the standby, for one pipeline's topic and under aliases of its own. */
export class Flow {
  readonly sourceAlias: string;
  readonly targetAlias: string;
  readonly copy: string;
  readonly checkpoints: string;
  readonly worker: ConnectRest;
  private readonly connectors = new Set<string>();

  private constructor(
    readonly pipeline: Pipeline,
    readonly standby: Standby,
    readonly options: FlowOptions,
  ) {
    const tag = randomBytes(2).toString("hex");
    const { naming, separator = "." } = options;
    [this.sourceAlias, this.targetAlias] = [`east${tag}`, `west${tag}`];
    this.copy = (naming === "identity" ? "" : this.sourceAlias + separator) + pipeline.names.topic;
    this.checkpoints = [this.sourceAlias, "checkpoints", "internal"].join(separator);
    this.worker = new ConnectRest(standby.workerUrl);
  }

  static async start(bench: Pick<Bench, "onCleanup">, pipeline: Pipeline, options: FlowOptions = {}): Promise<Flow> {
    const flow = new Flow(pipeline, await ensureStandby(), options);
    bench.onCleanup(async () => {
      for (const name of flow.connectors) await flow.worker.remove(name);
    });
    await flow.createCopy();
    if (options.heartbeats) await flow.startHeartbeats();
    await flow.run("Source", {
      "sync.topic.acls.enabled": "false",
      // All flows share the source's heartbeats topic, and another flow's beats end when that flow does.
      "heartbeats.replication.enabled": String(options.heartbeats ?? false),
      ...options.source,
    });
    return flow;
  }

  /** Connects to the standby for the length of `work`. */
  async onTarget<T>(work: (admin: Admin, kafka: Kafka) => Promise<T>): Promise<T> {
    const kafka = kafkaClient([this.standby.broker]);
    const admin = kafka.admin();
    try {
      await admin.connect();
      return await work(admin, kafka);
    } finally {
      await admin.disconnect();
    }
  }

  /** Best started once the groups have commits, since it looks for new groups only every ten minutes. */
  startCheckpoints(settings: Settings): Promise<void> {
    return this.run("Checkpoint", {
      "emit.checkpoints.interval.seconds": "1",
      "sync.group.offsets.enabled": "true",
      "sync.group.offsets.interval.seconds": "1",
      ...settings,
    });
  }

  /** Stops the copying, of heartbeats too, and returns once no task is left to do any. */
  async stopCopying(): Promise<void> {
    const name = this.nameOf("Source");
    await this.worker.request("PUT", `/connectors/${name}/stop`);
    await waitFor(`${name} to stop`, async () => {
      const status = await this.worker.status(name);
      return status?.connector.state === "STOPPED" && status.tasks.length === 0;
    });
  }

  /** Runs another connector on the standby's worker until cleanup. */
  async add(name: string, config: Settings): Promise<void> {
    this.connectors.add(name);
    await this.worker.configure(name, config);
  }

  /** The target's offset of each record there, by its key. */
  async landed(): Promise<Map<string, bigint>> {
    const messages = await this.onTarget((admin, kafka) => readTopic(kafka, admin, this.copy));
    return new Map(messages.map(({ key, offset }) => [String(key), BigInt(offset)]));
  }

  async countOnTarget(topic: string): Promise<number> {
    const ends = await this.onTarget((admin) => admin.fetchTopicOffsets(topic));
    return ends.reduce((sum, { low, high }) => sum + Number(high) - Number(low), 0);
  }

  async untilCopied(records: Produced[] = this.pipeline.produced): Promise<void> {
    const done = async (): Promise<boolean> => (await this.countOnTarget(this.copy)) >= records.length;
    await waitFor(`the copies in ${this.copy}`, done, { intervalMs: 400 });
  }

  async untilTargetHas(topic: string): Promise<void> {
    await this.onTarget((admin) => waitFor(`topic ${topic}`, async () => (await admin.listTopics()).includes(topic)));
  }

  /** Without the partitions in which the group has no commit. */
  async commitsOnTarget(groupId: string): Promise<Map<number, bigint>> {
    const [topic] = await this.onTarget((admin) => admin.fetchOffsets({ groupId, topics: [this.copy] }));
    const commits = (topic?.partitions ?? []).filter(({ offset }) => offset !== "-1");
    return new Map(commits.map(({ partition, offset }) => [partition, BigInt(offset)]));
  }

  async untilSynced(groups: string[]): Promise<void> {
    for (const group of groups) {
      const done = async (): Promise<boolean> => (await this.commitsOnTarget(group)).size === PARTITIONS;
      await waitFor(`${group} to have offsets on the target`, done, { intervalMs: 400 });
    }
  }

  private nameOf(kind: string): string {
    return `${this.sourceAlias}-${kind.toLowerCase()}`;
  }

  private async createCopy(): Promise<void> {
    const { copy: topic } = this;
    const partitions = Array.from({ length: PARTITIONS }, (_, partition) => partition);
    await this.onTarget(async (admin, kafka) => {
      const configEntries = [{ name: "retention.ms", value: String(RETENTION_MS) }];
      const topics = [{ topic, numPartitions: PARTITIONS, replicationFactor: 1, configEntries }];
      await admin.createTopics({ topics, waitForLeaders: false });
      await waitFor(`the leaders of ${topic}`, () => succeeds(admin.fetchTopicOffsets(topic)));
      const producer = await connectProducer(kafka);
      try {
        const messages = partitions.flatMap((partition) =>
          Array.from({ length: headStartOf(partition) }, () => ({ partition, value: "padding" })),
        );
        await producer.send({ topic, messages });
      } finally {
        await producer.disconnect();
      }
      await admin.deleteTopicRecords({
        topic,
        partitions: partitions.map((partition) => ({ partition, offset: "-1" })),
      });
    });
  }

  /** As in a dedicated MirrorMaker, the reverse flow writes the heartbeats that this one copies. */
  private async startHeartbeats(): Promise<void> {
    const { admin, endpoints } = this.pipeline.lab;
    const source = endpoints.kafka.brokers.join();
    await this.run("Heartbeat", {
      "source.cluster.alias": this.targetAlias,
      "target.cluster.alias": this.sourceAlias,
      "source.cluster.bootstrap.servers": this.standby.broker,
      "target.cluster.bootstrap.servers": source,
      "producer.override.bootstrap.servers": source,
    });
    await waitFor("the heartbeats topic", async () => (await admin.listTopics()).includes("heartbeats"));
  }

  private run(kind: "Source" | "Checkpoint" | "Heartbeat", settings: Settings): Promise<void> {
    const { naming, separator = "." } = this.options;
    const replicated = ["", "checkpoints.topic.", "heartbeats.topic.", "offset-syncs.topic."];
    return this.add(this.nameOf(kind), {
      "connector.class": `${PACKAGE}.Mirror${kind}Connector`,
      "tasks.max": "1",
      "key.converter": BYTES,
      "value.converter": BYTES,
      "header.converter": BYTES,
      "source.cluster.alias": this.sourceAlias,
      "target.cluster.alias": this.targetAlias,
      "source.cluster.bootstrap.servers": this.pipeline.lab.endpoints.kafka.brokers.join(),
      "target.cluster.bootstrap.servers": this.standby.broker,
      topics: this.pipeline.names.topic,
      "replication.policy.class": `${PACKAGE}.${naming === "identity" ? "Identity" : "Default"}ReplicationPolicy`,
      "replication.policy.separator": separator,
      ...Object.fromEntries(replicated.map((prefix) => [`${prefix}replication.factor`, "1"])),
      ...settings,
    });
  }
}
