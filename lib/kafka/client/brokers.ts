import type { Cell } from "@/lib/core/evidence/recorder";
import { messageOf, SourceError } from "@/lib/core/evidence/source-error";
import type { BrokerDirs, EarlierSample, Lineage } from "@/lib/model/facts/brokers";
import type { PartitionLayout } from "@/lib/model/facts/kafka";
import { groupBy } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import type { KafkaAccess } from "./access";
import { DESCRIBE_CLUSTER, readTopic } from "./acls";
import { UnsupportedRequest } from "./link";

const STORAGE_ERROR = 56;
const SKIP_THEM = "Where a hosted cluster shows its disks to nobody, set `logDirs: false` on the connection.";
const EPOCH_FILE = "# On each leader, a partition's folder has its epochs in leader-epoch-checkpoint.";

/** What only single brokers know of a topic: their disks, and who led its partitions when. */
export class BrokerReader {
  constructor(
    private readonly kafka: KafkaAccess,
    private readonly topic: string,
    /** The addresses that the topic's layout gave. */
    private readonly brokers: ReadonlyMap<number, string>,
    private readonly leaders: ReadonlyMap<number, string | null>,
  ) {}

  /** Where the layout is not known, every broker is asked. */
  logDirs(layout: PartitionLayout[]): Promise<Observed<BrokerDirs[]>> {
    const text = this.kafka.tool("kafka-log-dirs.sh", "--describe", "--topic-list", this.topic);
    const holders = [...this.brokers]
      .filter(([broker]) => layout.length === 0 || layout.some(({ replicas }) => replicas.includes(broker)))
      .sort(([a], [b]) => a - b);
    const partitions = layout.map(({ partition }) => partition);
    return this.kafka.record({ title: "Log dirs", text, live: true, long: true }, async () => {
      const answers = await Promise.all(holders.map(([broker, address]) => this.#dirsOf(broker, address, partitions)));
      return {
        value: answers.map(({ dirs }) => dirs),
        columns: ["broker", "log dir", "state", "partitions"],
        rows: answers.flatMap(({ rows }) => rows),
      };
    });
  }

  lineage(): Promise<Observed<Lineage>> {
    const text = `${this.kafka.tool("kafka-topics.sh", "--describe", "--topic", this.topic)}\n${EPOCH_FILE}`;
    const columns = ["partition", "leader epoch", "epoch start", "log end", "topic id"];
    return this.kafka.record<Lineage>({ title: "Leader epochs", text, live: true, long: true }, async () => {
      const identity = await this.kafka.recorder
        .limit(this.kafka.bootstrap, (signal) =>
          this.kafka.wire.sendToAny("TopicIdentity", { topic: this.topic }, signal),
        )
        .catch((error: unknown) => {
          if (error instanceof UnsupportedRequest) return null;
          throw error;
        });
      if (!identity) return { value: { topicId: null, terms: [] }, columns, rows: [] };
      this.kafka.failOnError(identity.errorCode, readTopic(this.topic));
      const epochs = [...identity.epochs].sort(([a], [b]) => a - b);
      const previous = epochs.flatMap(([partition, epoch]): [number, number][] =>
        epoch > 0 ? [[partition, epoch - 1]] : [],
      );
      const [ends, starts] = await Promise.all([this.#epochEnds(epochs), this.#epochEnds(previous)]);
      const terms = epochs.flatMap(([partition, epoch]) => {
        const [start, end] = [epoch === 0 ? 0n : starts.get(partition), ends.get(partition)];
        return start === undefined || end === undefined ? [] : [{ partition, epoch, start, end }];
      });
      return {
        value: { topicId: identity.topicId, terms },
        columns,
        rows: terms.map(({ partition, epoch, start, end }) => [partition, epoch, start, end, identity.topicId]),
      };
    });
  }

  /** Where the epochs that an earlier run saw end in today's logs. In a log that is whole, none ends before that run's sample. */
  endsSince({ run, ends }: EarlierSample): Promise<Observed<Map<number, bigint>>> {
    const text = `${this.kafka.tool("kafka-get-offsets.sh", "--topic", this.topic, "--time", "latest")}\n${EPOCH_FILE}`;
    return this.kafka.record({ title: "Against an earlier run", text, live: true, long: true }, async () => {
      const value = await this.#epochEnds(
        ends.flatMap(({ partition, epoch }): [number, number][] => (epoch === null ? [] : [[partition, epoch]])),
      );
      return {
        value,
        columns: ["partition", "high watermark then", "leader epoch then", "that epoch now ends at", "run"],
        rows: ends.map((end) => [end.partition, end.highWatermark, end.epoch, value.get(end.partition) ?? null, run]),
      };
    });
  }

  async #dirsOf(broker: number, address: string, partitions: number[]): Promise<{ dirs: BrokerDirs; rows: Cell[][] }> {
    if (this.kafka.connection.skipsLogDirs) {
      return {
        dirs: { broker, failed: [], problem: null, unasked: true },
        rows: [[broker, null, "not asked, since `logDirs` is false", null]],
      };
    }
    try {
      const dirs = await this.kafka.sendLimited(address, "DescribeLogDirs", { topic: this.topic, partitions });
      // Every broker has a dir. This is how it refuses a user who may not ask.
      if (dirs.length === 0) {
        throw this.kafka.denied(
          DESCRIBE_CLUSTER,
          "The broker listed no log dirs, which stands for CLUSTER_AUTHORIZATION_FAILED: Rowtrace's user lacks Describe on the cluster.",
          SKIP_THEM,
        );
      }
      for (const { errorCode } of dirs)
        if (errorCode !== STORAGE_ERROR) this.kafka.failOnError(errorCode, DESCRIBE_CLUSTER);
      const failed = dirs.filter(({ errorCode }) => errorCode !== 0).map(({ dir }) => dir);
      return {
        dirs: { broker, failed, problem: null },
        rows: dirs.map(({ dir, partitions: held }) => [
          broker,
          dir,
          failed.includes(dir) ? "KAFKA_STORAGE_ERROR" : "online",
          held.toSorted((a, b) => a - b).join(),
        ]),
      };
    } catch (error) {
      const reason = messageOf(error);
      const advice = error instanceof SourceError ? error.remedy : "Run again once the broker answers.";
      const remedy = error instanceof UnsupportedRequest ? SKIP_THEM : advice;
      return { dirs: { broker, failed: [], problem: { reason, remedy } }, rows: [[broker, null, reason, null]] };
    }
  }

  /** Leaves out a partition whose leader does not answer, or does not know the epoch. */
  async #epochEnds(epochs: [partition: number, epoch: number][]): Promise<Map<number, bigint>> {
    const byLeader = groupBy(epochs, ([partition]) => this.leaders.get(partition));
    const answers = await Promise.allSettled(
      [...byLeader].flatMap(([leader, own]) =>
        leader ? [this.kafka.sendLimited(leader, "OffsetForLeaderEpoch", { topic: this.topic, epochs: own })] : [],
      ),
    );
    return new Map(
      answers
        .flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []))
        .filter(({ errorCode, offset }) => errorCode === 0 && offset !== "-1")
        .map(({ partition, offset }) => [partition, BigInt(offset)]),
    );
  }
}
