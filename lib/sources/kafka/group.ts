import { setTimeout as sleep } from "node:timers/promises";
import kafkajs from "kafkajs";
import type { CommitSample, GroupState } from "@/lib/model/facts/kafka";
import type { Observed } from "@/lib/model/observed";
import type { Cell } from "../recorder";
import { SourceError } from "../source-error";
import type { KafkaAccess } from "./access";
import { UNKNOWN_TOPIC } from "./protocol";
import { failOnError } from "./wire";

const COORDINATOR_LOADING = 14;
const COORDINATOR_MOVING = new Set([COORDINATOR_LOADING, 15, 16]);
const SAMPLE_INTERVAL_MS = 1000;

/** The reads of one consumer group, as far as it concerns one topic. Rowtrace never joins it. */
export class GroupReader {
  constructor(
    private readonly kafka: KafkaAccess,
    private readonly group: string,
    private readonly topic: string,
  ) {}

  /** Takes a sample a second until `enough` says so. */
  commits(partitions: number[], enough: (samples: CommitSample[]) => boolean): Promise<Observed<CommitSample[]>> {
    const text = this.kafka.tool("kafka-consumer-groups.sh", "--describe", "--group", this.group);
    return this.kafka.record({ title: "Committed offsets", text, live: true, long: true }, async (signal) => {
      const samples: CommitSample[] = [];
      do {
        if (samples.length > 0) await sleep(SAMPLE_INTERVAL_MS, undefined, { signal });
        samples.push(await this.kafka.recorder.limit(this.kafka.bootstrap, (limit) => this.#sample(partitions, limit)));
      } while (!enough(samples));
      const rowOf = (id: number): Cell[] => [id, ...samples.map((sample) => sample.committed.get(id) ?? null)];
      return {
        value: samples,
        columns: ["partition", ...samples.map(({ atMs }) => `committed at ${new Date(atMs).toISOString().slice(11)}`)],
        rows: partitions.map(rowOf),
      };
    });
  }

  members(): Promise<Observed<GroupState>> {
    const flags = ["--describe", "--members", "--verbose", "--group", this.group];
    const text = this.kafka.tool("kafka-consumer-groups.sh", ...flags);
    return this.kafka.record({ title: "Group members", text, live: true }, async (signal) => {
      const group = await this.#askCoordinator(signal, async (address) => {
        const { groups } = await this.kafka.wire.send(address, "DescribeGroups", { groupIds: [this.group] }, signal);
        if (!groups[0]) throw new Error(`Kafka's answer left out group ${this.group}.`);
        return groups[0];
      });
      const members = group.members.map((member) => ({
        clientId: member.clientId,
        host: member.clientHost,
        partitions: group.protocolType === "consumer" ? this.#assigned(member.memberAssignment) : [],
      }));
      const rows = members.map((member) => [group.state, member.clientId, member.host, member.partitions.join()]);
      return {
        value: { state: group.state, members },
        columns: ["group state", "client", "host", "partitions"],
        rows: rows.length > 0 ? rows : [[group.state, null, null, null]],
      };
    });
  }

  #assigned(assignment: Buffer | null): number[] {
    if (!assignment || assignment.length === 0) return [];
    const partitions = kafkajs.AssignerProtocol.MemberAssignment.decode(assignment)?.assignment[this.topic] ?? [];
    return partitions.toSorted((a, b) => a - b);
  }

  async #sample(partitions: number[], signal: AbortSignal): Promise<CommitSample> {
    const topics = [{ topic: this.topic, partitions: partitions.map((partition) => ({ partition })) }];
    const answer = await this.#askCoordinator(signal, (address) =>
      this.kafka.wire.send(address, "OffsetFetch", { groupId: this.group, topics }, signal),
    );
    const committed = new Map<number, bigint>();
    for (const { partition, errorCode, offset } of answer.responses[0]?.partitions ?? []) {
      failOnError(errorCode, `topic ${this.topic}`);
      if (offset !== "-1") committed.set(partition, BigInt(offset));
    }
    return { atMs: Date.now(), committed };
  }

  async #askCoordinator<T extends { errorCode: number }>(
    signal: AbortSignal,
    ask: (address: string) => Promise<T>,
  ): Promise<T> {
    await this.#refuseToCreateOffsetsTopic(signal);
    for (let triesLeft = 8; ; triesLeft--) {
      const found = await this.kafka.wire.sendToAny("GroupCoordinator", { groupId: this.group }, signal);
      const answer = found.errorCode === 0 ? await ask(`${found.coordinator.host}:${found.coordinator.port}`) : null;
      const code = answer?.errorCode ?? found.errorCode;
      if (answer && code === 0) return answer;
      if (triesLeft === 0 || !COORDINATOR_MOVING.has(code)) failOnError(code, `group ${this.group}`);
      await sleep(250, undefined, { signal });
    }
  }

  // Asking for a coordinator makes a broker create this topic if the cluster has none yet.
  async #refuseToCreateOffsetsTopic(signal: AbortSignal): Promise<void> {
    const args = { topics: ["__consumer_offsets"], allowAutoTopicCreation: false };
    const { topicMetadata } = await this.kafka.wire.sendToAny("Metadata", args, signal);
    if (topicMetadata[0]?.topicErrorCode !== UNKNOWN_TOPIC) return;
    throw new SourceError(
      "No consumer group has ever used this cluster.",
      "Check that the pipeline's Kafka connection is the cluster that its consumer reads.",
    );
  }
}
