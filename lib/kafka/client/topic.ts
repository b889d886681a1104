import type { Answer } from "@/lib/core/evidence/recorder";
import { messageOf, SourceError } from "@/lib/core/evidence/source-error";
import type { PartitionBounds, TimeMark, TopicBounds, TopicLayout, TopicSettings } from "@/lib/model/facts/kafka";
import { groupBy, least } from "@/lib/model/grouping";
import type { Observed } from "@/lib/model/observed";
import { maxOffset, minOffset, sizeOf, type Span } from "@/lib/model/span";
import { kcatCommand } from "@/lib/wording/kafka-commands";
import type { KafkaAccess } from "./access";
import { describeConfigs, describeTopic, readTopic } from "./acls";
import { BrokerReader } from "./brokers";
import { Fetcher, visitRecords, type ReadPlan, type ReadResult } from "./fetch";
import { OFFSETS_TOPIC, READ_UNCOMMITTED, UNKNOWN_TOPIC, type Answers } from "./protocol";
import { replicatesByRaft, SETTING_NAMES, topicSettingsOf } from "./topic-settings";

const LATEST = -1;
const EARLIEST = -2;
const MOST_COMMAND_LINES = 50;
// The share of a call's time limit that the broker may spend on a remote read.
const REMOTE_SHARE = 0.25;

type Problem = Omit<TopicBounds["unreadable"][number], "partition">;

/** `offset` is null where no record is as late as the time asked for. */
type Position = { offset: bigint | null; timestampMs: number } | Problem;

export interface FoundMark extends TimeMark {
  /** The earliest of the records that were found. */
  firstRecordMs: number | null;
}

/** The reads of one topic. `layout` comes first, since it finds the leaders that the others ask. */
export class TopicReader {
  readonly #leaders = new Map<number, string | null>();
  readonly #brokers = new Map<number, string>();
  #clusterId: string | null = null;

  constructor(
    private readonly kafka: KafkaAccess,
    private readonly topic: string,
  ) {}

  brokers(): BrokerReader {
    return new BrokerReader(this.kafka, this.topic, this.#brokers, this.#leaders);
  }

  layout(title = "Partitions"): Promise<Observed<TopicLayout>> {
    const text = this.kafka.tool("kafka-topics.sh", "--describe", "--topic", this.topic);
    return this.kafka.record({ title, text, live: true }, async (signal) => {
      const { brokers, clusterId, topicMetadata } = await this.kafka.metadata([this.topic], signal);
      this.#clusterId = clusterId ?? null;
      this.#brokers.clear();
      for (const { nodeId, host, port } of brokers) this.#brokers.set(nodeId, `${host}:${port}`);
      const { topicErrorCode = UNKNOWN_TOPIC, partitionMetadata = [] } = topicMetadata[0] ?? {};
      // Describe would do for this, but Read brings it, and is needed next.
      if (topicErrorCode !== UNKNOWN_TOPIC)
        this.kafka.failOnError(topicErrorCode, (this.topic === OFFSETS_TOPIC ? describeTopic : readTopic)(this.topic));
      const partitions = partitionMetadata
        .toSorted((a, b) => a.partitionId - b.partitionId)
        .map(({ partitionId: partition, leader, replicas, isr, offlineReplicas = [] }) => {
          const address = this.#brokers.get(leader) ?? null;
          this.#leaders.set(partition, address);
          return { partition, leader: address ? leader : null, replicas, inSync: isr, offline: offlineReplicas };
        });
      return {
        value: {
          exists: topicErrorCode === 0,
          partitions,
          ...(clusterId && { clusterId }),
          ...(replicatesByRaft(this.#clusterId) && { hidesLag: true }),
        },
        columns: ["partition", "leader", "replicas", "in sync", "offline"],
        rows: partitions.map((p) => [p.partition, p.leader, p.replicas.join(), p.inSync.join(), p.offline.join()]),
      };
    });
  }

  settings(title = "Topic config"): Promise<Observed<TopicSettings>> {
    const text = this.kafka.tool("kafka-configs.sh", "--describe", "--all", "--topic", this.topic);
    return this.kafka.record({ title, text, live: true }, async (signal) => {
      const settings = await this.kafka.configOf(this.topic, SETTING_NAMES, signal);
      // Taken at its word, an empty answer would say that the topic keeps its records for ever.
      if (settings.size === 0)
        throw this.kafka.denied(describeConfigs(this.topic), `Kafka showed no setting of topic ${this.topic}.`);
      const value = topicSettingsOf(this.topic, settings, this.#clusterId);
      return { value, columns: ["setting", "value"], rows: [...settings].sort() };
    });
  }

  bounds(fromMs: number, toMs: number, title = "Window offsets"): Promise<Observed<TopicBounds>> {
    const text = [EARLIEST, fromMs, toMs, LATEST].map((time) => this.#offsetsCommand(time)).join("\n");
    return this.kafka.record({ title, text, live: true, long: true }, async () => {
      // The end comes first. Read last, it could pass a record that arrived after the search by time found none.
      const ends = await this.#positions(LATEST);
      const answers = await Promise.all([EARLIEST, fromMs, toMs].map((time) => this.#positions(time)));
      const value: TopicBounds = { partitions: [], unreadable: [] };
      for (const partition of this.#leaders.keys()) {
        const bounds = boundsOf(partition, [ends, ...answers]);
        if ("problem" in bounds) value.unreadable.push(bounds);
        else value.partitions.push(bounds);
      }
      return {
        value,
        columns: ["partition", "log start", "window start", "window end", "high watermark", "problem"],
        rows: [
          ...value.unreadable.map((p) => [p.partition, null, null, null, null, p.problem]),
          ...value.partitions.map((p) => [p.partition, p.logStart, p.windowStart, p.windowEnd, p.highWatermark, ""]),
        ],
      };
    });
  }

  timeMarks(timesMs: number[], bounds: PartitionBounds[]): Promise<Observed<TimeMark[]>> {
    const text = timesMs.map((time) => this.#offsetsCommand(time)).join("\n");
    return this.kafka.record({ title: "Offsets by time", text, long: true }, async () => {
      const marks = await Promise.all(timesMs.map((atMs) => this.#markAt(atMs, bounds, "windowEnd")));
      const value = marks.map(({ atMs, offsets }) => ({ atMs, offsets }));
      return {
        value,
        columns: ["time", "partition:offset"],
        rows: value.map(({ atMs, offsets }) => [
          new Date(atMs).toISOString(),
          [...offsets].map((entry) => entry.join(":")).join(" "),
        ]),
      };
    });
  }

  /**
   * Searches by time for `search`, which starts from `timesMs` and may choose more times from the answers.
   * A partition with no record that late stands at its high watermark.
   */
  searchByTime<T>(
    title: string,
    timesMs: number[],
    bounds: PartitionBounds[],
    search: (markAt: (atMs: number) => Promise<FoundMark>) => Promise<Answer<T>>,
  ): Promise<Observed<T>> {
    const asked = new Map<number, Promise<FoundMark>>();
    const markAt = (time: number): Promise<FoundMark> => {
      const atMs = Math.max(0, Math.round(time));
      const mark = asked.get(atMs) ?? this.#markAt(atMs, bounds, "highWatermark");
      asked.set(atMs, mark);
      return mark;
    };
    const times = [...timesMs.map((time) => Math.max(0, time)), LATEST];
    const text = atMost(times, "more times", (time) => this.#offsetsCommand(time));
    return this.kafka.record({ title, text, long: true, live: true }, () => search(markAt));
  }

  read(plan: ReadPlan): Promise<Observed<ReadResult>> {
    const call = { title: plan.title, text: this.#readCommands(plan.spans), long: true };
    const waitMs = Math.ceil(REMOTE_SHARE * this.kafka.recorder.callTimeoutMs);
    const fetcher = new Fetcher((partition, args) => this.#fetch(partition, args), this.topic, waitMs);
    return this.kafka.record(call, (signal) => visitRecords(fetcher, plan, signal));
  }

  async #fetch(partition: number, args: object): Promise<Answers["Fetch"]> {
    const answer = await this.kafka.sendInLine(this.#leaderOf(partition), "Fetch", args);
    this.kafka.failOnError(answer.partitions[0]?.errorCode ?? 0, readTopic(this.topic));
    return answer;
  }

  /** Where each partition stood at that time, but no further on than its `limit`. */
  async #markAt(atMs: number, bounds: PartitionBounds[], limit: "windowEnd" | "highWatermark"): Promise<FoundMark> {
    const positions = await this.#positions(atMs);
    const times: number[] = [];
    const offsets = bounds.map(({ partition, [limit]: end }): [number, bigint] => {
      const position = positions.get(partition);
      if (!position || "problem" in position) throw new Error(position?.problem ?? "No answer.");
      if (position.offset !== null) times.push(position.timestampMs);
      return [partition, minOffset(position.offset ?? end, end)];
    });
    return { atMs, offsets: new Map(offsets), firstRecordMs: least(times) };
  }

  async #positions(timestamp: number): Promise<Map<number, Position>> {
    const positions = new Map<number, Position>();
    const byLeader = groupBy(this.#leaders.keys(), (partition) => this.#leaders.get(partition));
    await Promise.all(
      [...byLeader.values()].map(async (ids) => {
        try {
          const topics = [{ topic: this.topic, partitions: ids.map((partition) => ({ partition, timestamp })) }];
          // kafkajs defaults to read-committed, which gives the last stable offset for the high watermark.
          const args = { isolationLevel: READ_UNCOMMITTED, topics };
          const answer = await this.kafka.sendInLine(this.#leaderOf(ids[0] ?? 0), "ListOffsets", args);
          for (const { partition, errorCode, offset, timestamp: found } of answer.responses[0]?.partitions ?? []) {
            try {
              this.kafka.failOnError(errorCode, readTopic(this.topic));
              positions.set(partition, { offset: offset === "-1" ? null : BigInt(offset), timestampMs: Number(found) });
            } catch (error) {
              positions.set(partition, problemOf(error));
            }
          }
        } catch (error) {
          for (const partition of ids) positions.set(partition, problemOf(error));
        }
      }),
    );
    return positions;
  }

  #leaderOf(partition: number): string {
    const leader = this.#leaders.get(partition);
    if (!leader) throw new Error("It has no leader.");
    return leader;
  }

  #offsetsCommand(time: number): string {
    const when = time === LATEST ? "latest" : time === EARLIEST ? "earliest" : time;
    return this.kafka.tool("kafka-get-offsets.sh", "--topic", this.topic, "--time", when);
  }

  #readCommands(spans: Map<number, Span[]>): string {
    const options = ["-e", "-q", "-X", "isolation.level=read_uncommitted", "-f", String.raw`%p %o %T %k %s %h\n`];
    const ranges = [...spans].flatMap(([partition, list]) => list.map((span) => ({ partition, span })));
    return atMost(ranges, "more ranges", ({ partition, span }) => {
      const range = ["-t", this.topic, "-p", partition, "-o", span.start, "-c", sizeOf(span)];
      return kcatCommand(this.kafka.cluster, "-C", ...range, ...options);
    });
  }
}

function problemOf(error: unknown): Problem {
  return { problem: messageOf(error), ...(error instanceof SourceError && { remedy: error.remedy }) };
}

export function atMost<T>(items: T[], more: string, lineOf: (item: T) => string): string {
  const left = items.length - MOST_COMMAND_LINES;
  return [...items.slice(0, MOST_COMMAND_LINES).map(lineOf), ...(left > 0 ? [`# and ${left} ${more}`] : [])].join("\n");
}

function boundsOf(
  partition: number,
  answers: Map<number, Position>[],
): PartitionBounds | TopicBounds["unreadable"][number] {
  const found = [];
  for (const answer of answers) {
    const position = answer.get(partition) ?? { problem: "Its leader left it out of the answer." };
    if ("problem" in position) return { partition, ...position };
    found.push(position);
  }
  const [end, start, from, to] = found;
  const [highWatermark = null, logStart = null] = [end?.offset, start?.offset];
  // Even an empty log has both. Taken for 0, a missing end would say that the window has no records.
  if (highWatermark === null || logStart === null)
    return { partition, problem: "Its leader did not say where its log starts and ends." };
  const windowStart = minOffset(from?.offset ?? highWatermark, highWatermark);
  return {
    partition,
    logStart: minOffset(logStart, windowStart),
    highWatermark,
    windowStart,
    windowEnd: maxOffset(windowStart, minOffset(to?.offset ?? highWatermark, highWatermark)),
    ...(from && from.offset !== null && { firstMs: from.timestampMs }),
    ...(from?.offset === logStart && { oldestMs: from.timestampMs }),
  };
}
