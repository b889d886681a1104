import { setTimeout as sleep } from "node:timers/promises";
import kafkajs from "kafkajs";
import type { Answer, Cell } from "@/lib/core/evidence/recorder";
import { SourceError } from "@/lib/core/evidence/source-error";
import type { CommitSample, GroupState } from "@/lib/model/facts/kafka";
import { distinct } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import type { KafkaAccess } from "./access";
import { describeGroup, describeTopic, readTopic } from "./acls";
import { OFFSETS_TOPIC, TOPIC_DENIED, UNKNOWN_TOPIC } from "./protocol";

const COORDINATOR_LOADING = 14;
const NO_COORDINATOR_HERE = new Set([15, 16]);
const COORDINATOR_MOVING = new Set([COORDINATOR_LOADING, ...NO_COORDINATOR_HERE]);
const SAMPLE_INTERVAL_MS = 1000;

interface Described {
  state: string;
  members: { clientId: string; clientHost: string; assigned: Partial<Record<string, number[]>> }[];
}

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
    return this.#describe("Group members", (group) => {
      const members = group.members.map((member) => ({
        clientId: member.clientId,
        host: member.clientHost,
        partitions: member.assigned[this.topic]?.toSorted((a, b) => a - b) ?? [],
      }));
      const rows = members.map((member) => [group.state, member.clientId, member.host, member.partitions.join()]);
      return {
        value: { state: group.state, members },
        columns: ["group state", "client", "host", "partitions"],
        rows: rows.length > 0 ? rows : [[group.state, null, null, null]],
      };
    });
  }

  /** Kafka names them also to a user who may not describe them. */
  assignedTopics(): Promise<Observed<string[]>> {
    return this.#describe("Assigned topics", ({ members }) => {
      const value = distinct(members.flatMap(({ assigned }) => Object.keys(assigned)));
      return { value, columns: ["topic"], rows: value.map((topic) => [topic]) };
    });
  }

  #describe<T>(title: string, interpret: (group: Described) => Answer<T>): Promise<Observed<T>> {
    const flags = ["--describe", "--members", "--verbose", "--group", this.group];
    const text = this.kafka.tool("kafka-consumer-groups.sh", ...flags);
    return this.kafka.record({ title, text, live: true }, async (signal) => {
      const { state, protocolType, members } = await this.#askCoordinator(signal, async (address) => {
        const { groups } = await this.kafka.wire.send(address, "DescribeGroups", { groupIds: [this.group] }, signal);
        if (!groups[0]) throw new Error(`Kafka's answer left out group ${this.group}.`);
        return groups[0];
      });
      const decoded = members.map(({ memberAssignment: bytes, ...member }) => {
        const own =
          protocolType === "consumer" && bytes?.length ? kafkajs.AssignerProtocol.MemberAssignment.decode(bytes) : null;
        return { ...member, assigned: own?.assignment ?? {} };
      });
      return interpret({ state, members: decoded });
    });
  }

  async #sample(partitions: number[], signal: AbortSignal): Promise<CommitSample> {
    const topics = [{ topic: this.topic, partitions: partitions.map((partition) => ({ partition })) }];
    const answer = await this.#askCoordinator(signal, (address) =>
      this.kafka.wire.send(address, "OffsetFetch", { groupId: this.group, topics }, signal),
    );
    const committed = new Map<number, bigint>();
    for (const { partition, errorCode, offset } of answer.responses[0]?.partitions ?? []) {
      this.kafka.failOnError(errorCode, readTopic(this.topic));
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
      if (triesLeft === 0 || !COORDINATOR_MOVING.has(code)) this.kafka.failOnError(code, describeGroup(this.group));
      await sleep(250, undefined, { signal });
    }
  }

  // Asking for a coordinator makes a broker create this topic if the cluster has none yet.
  async #refuseToCreateOffsetsTopic(signal: AbortSignal): Promise<void> {
    if (this.kafka.hasOffsetsTopic) return;
    const { brokers, topicMetadata } = await this.kafka.metadata([OFFSETS_TOPIC], signal);
    const code = topicMetadata[0]?.topicErrorCode;
    const isUnseen = code === UNKNOWN_TOPIC || code === TOPIC_DENIED;
    const addresses = brokers.map(({ host, port }) => `${host}:${port}`);
    if (!isUnseen || (await this.#isCoordinatedByOneOf(addresses, signal))) {
      this.kafka.hasOffsetsTopic = true;
      return;
    }
    const check = "Check that the pipeline's Kafka connection is the cluster that its consumer reads.";
    if (code === UNKNOWN_TOPIC) throw new SourceError("No consumer group has ever used this cluster.", check);
    throw this.kafka.denied(
      describeTopic(OFFSETS_TOPIC),
      `No broker coordinates group ${this.group}. Either its coordinator is down, or no group has ever used this cluster, and Rowtrace's user may not see which.`,
      check,
    );
  }

  /** Where ACLs or a hosted service hide the offsets topic, a broker that answers for the group shows that it is there. */
  async #isCoordinatedByOneOf(addresses: string[], signal: AbortSignal): Promise<boolean> {
    const elsewhere = new Error("It is not the coordinator.");
    const ask = async (address: string): Promise<number> => {
      const { groups } = await this.kafka.wire.send(address, "DescribeGroups", { groupIds: [this.group] }, signal);
      if (!groups[0] || NO_COORDINATOR_HERE.has(groups[0].errorCode)) throw elsewhere;
      return groups[0].errorCode;
    };
    const code = await Promise.any(addresses.map(ask)).catch((error: unknown) => {
      const unheard = (error as AggregateError).errors.find((one) => one !== elsewhere) as Error | undefined;
      if (unheard) throw unheard;
      return null;
    });
    if (code !== null && code !== COORDINATOR_LOADING) this.kafka.failOnError(code, describeGroup(this.group));
    return code !== null;
  }
}
