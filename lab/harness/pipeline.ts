import { randomBytes } from "node:crypto";
import type { Producer } from "kafkajs";
import type { TaskStatus } from "../clients/connect";
import { untilServed } from "../clients/kafka";
import { DATABASE } from "../services/clickhouse";
import { isWholeServer } from "../versions";
import { waitFor } from "../wait";
import { RecordClock } from "./clock";
import type { Lab } from "./connections";
import { DAY_MS, encodeOrder, orderColumns, orders, PARTITIONS, type Order } from "./orders";
import { replicating } from "./table-options";

export interface PipelineOptions {
  /** Keys of the real connector or of Connect only. */
  connector?: Record<string, string>;
  /** The scenario brings a consumer of its own. */
  noConnector?: boolean;
  /** The brokers of each partition, the preferred leader first. By default there is one replica. */
  replicas?: number[][];
  /** Adds a dead-letter topic with context headers, and errors.tolerance=all. */
  deadLetters?: boolean;
  /** Where the sink sends its inserts, if not straight to the first node. */
  sinkUrl?: string;
  topicConfig?: Record<string, string>;
  /** `window` and `orders` need the default of 8. */
  partitions?: number;
  /** The sink inserts into a Null table, and a view with this WHERE condition feeds the real one. */
  viewFilter?: string;
  columnTimezone?: string;
  /** Everything after the column list in CREATE TABLE, for an engine that does not replicate. */
  engine?: string;
  /** Each node has rows of its own, even where the lab's nodes can be replicas. */
  sharded?: boolean;
  /** How old records say they are when they are produced. */
  recordsAgeMs?: number;
  /** The `ts` field of orders that do not set one, from the record's timestamp. */
  eventTime?: (timestampMs: number) => number;
}

/** Ordinary records around the fault, inside the window. Scoring uses none; the demo does. */
export interface Backdrop {
  records: number;
  /** How far into the past their timestamps reach. */
  spanMs: number;
}

export interface Produced extends Order {
  offset: bigint;
  timestampMs: number;
  eventTimeMs: number;
  value: string | null;
}

export interface Names {
  topic: string;
  database: string;
  table: string;
  connector: string;
  group: string;
  deadLetterTopic: string | null;
  /** No connector of that name runs, so a config names only the group. */
  groupOnly?: boolean;
}

export interface TimeWindow {
  from: string;
  to: string;
}

/** Not Kafka's default, so that a recovery deadline is right only if it was read from the topic. */
export const RETENTION_MS: number = 3 * DAY_MS;

const DEFAULT_ENGINE = `ENGINE = MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id
  SETTINGS non_replicated_deduplication_window = 1000`;

/** One topic, connector and table under names of their own, and a memory of every record sent through them. */
export class Pipeline {
  readonly names: Names;
  readonly produced: Produced[] = [];
  private readonly clock: RecordClock;

  constructor(
    readonly lab: Lab,
    label: string,
    private readonly options: PipelineOptions = {},
    private readonly backdrop: Backdrop = { records: 0, spanMs: 0 },
  ) {
    // The hyphens are deliberate: a token can only be split correctly from the right.
    const topic = `${label}-${randomBytes(3).toString("hex")}`;
    this.names = {
      topic,
      database: DATABASE,
      table: topic.replaceAll("-", "_"),
      connector: `${topic}-sink`,
      group: options.noConnector ? `${topic}-loader` : `connect-${topic}-sink`,
      deadLetterTopic: options.deadLetters ? `${topic}-dlq` : null,
    };
    this.clock = new RecordClock(options.recordsAgeMs ?? backdrop.spanMs);
  }

  get qualifiedTable(): string {
    return `${this.names.database}.${this.names.table}`;
  }

  /** Whether the nodes hold the same rows. */
  get replicated(): boolean {
    return isWholeServer() && !this.options.sharded;
  }

  async onEveryNode(sql: string): Promise<void> {
    for (const node of this.lab.nodes) await node.run(sql);
  }

  /** Returns once each replica has fetched what the others were given. */
  async syncReplicas(): Promise<void> {
    if (this.replicated) await this.onEveryNode(`SYSTEM SYNC REPLICA ${this.qualifiedTable} LIGHTWEIGHT`);
  }

  private get landingTable(): string {
    return this.options.viewFilter === undefined ? this.names.table : `${this.names.table}_in`;
  }

  async create(): Promise<void> {
    const {
      columnTimezone = "UTC",
      engine = DEFAULT_ENGINE,
      topicConfig,
      partitions = PARTITIONS,
      viewFilter,
    } = this.options;
    const settings = Object.entries({ "retention.ms": String(RETENTION_MS), ...topicConfig });
    const configEntries = settings.map(([name, value]) => ({ name, value }));
    const replicaAssignment = this.options.replicas?.map((replicas, partition) => ({ partition, replicas }));
    const layout = replicaAssignment ? { replicaAssignment } : { numPartitions: partitions, replicationFactor: 1 };
    const topics = [{ topic: this.names.topic, ...layout, configEntries }];
    // kafkajs's own wait for leaders throws when the broker has not yet heard of the topic.
    await this.lab.admin.createTopics({ topics, waitForLeaders: false });
    await untilServed(this.lab.admin, this.names.topic);
    const keeperPath = `/tables/${this.names.table}${this.replicated ? "" : "/{replica}"}`;
    const storage = isWholeServer() ? replicating(engine, keeperPath) : engine;
    await this.onEveryNode(`CREATE TABLE ${this.qualifiedTable} (${orderColumns(columnTimezone)}) ${storage}`);
    if (viewFilter !== undefined) {
      const landing = `${this.names.database}.${this.landingTable}`;
      await this.onEveryNode(`CREATE TABLE ${landing} (${orderColumns(columnTimezone)}) ENGINE = Null`);
      await this.onEveryNode(
        `CREATE MATERIALIZED VIEW ${landing}_view TO ${this.qualifiedTable} AS SELECT * FROM ${landing} WHERE ${viewFilter}`,
      );
    }
    if (this.options.noConnector) return;
    await this.configureConnector();
    await this.waitForTask("RUNNING");
  }

  /** Creates the connector, or changes it, which restarts its task. */
  async configureConnector(changes: Pick<PipelineOptions, "connector" | "sinkUrl"> = {}): Promise<void> {
    const { clickhouse, connect } = this.lab.endpoints;
    const { topic, database, deadLetterTopic } = this.names;
    const sink = new URL(changes.sinkUrl ?? this.options.sinkUrl ?? clickhouse.url);
    await this.lab.connect.configure(this.names.connector, {
      "connector.class": connect.sinkClass,
      "tasks.max": "1",
      topics: topic,
      hostname: sink.hostname,
      port: sink.port,
      ssl: "false",
      username: clickhouse.username,
      password: clickhouse.password,
      database,
      topic2TableMap: `${topic}=${this.landingTable}`,
      clickhouseSettings: "date_time_input_format=best_effort",
      ...(deadLetterTopic !== null && {
        "errors.tolerance": "all",
        "errors.deadletterqueue.topic.name": deadLetterTopic,
        "errors.deadletterqueue.topic.replication.factor": "1",
        "errors.deadletterqueue.context.headers.enable": "true",
      }),
      ...this.options.connector,
      ...changes.connector,
    });
  }

  waitForTask(state: string): Promise<TaskStatus> {
    return waitFor(`the task of ${this.names.connector} to be ${state}`, async () => {
      const task = await this.task();
      return task?.state === state ? task : failIfDead(this.names.connector, task);
    });
  }

  /**
   * Sends one record batch per partition. A fetch never splits a record batch, so after `settle` the records of a
   * partition become exactly one insert, as long as all of them fit in one poll of 500.
   */
  async produce(
    batch: Order[],
    timestampOf?: (index: number) => number,
    sender: Pick<Producer, "send"> = this.lab.producer,
  ): Promise<Produced[]> {
    const nowMs = this.clock.now();
    const stamped = batch.map((order, index) => {
      const timestampMs = timestampOf?.(index) ?? nowMs;
      const eventTimeMs = order.eventTimeMs ?? this.options.eventTime?.(timestampMs) ?? timestampMs;
      return { ...order, timestampMs, eventTimeMs, value: encodeOrder({ ...order, eventTimeMs }, timestampMs) };
    });
    const messages = stamped.map((order) => ({
      partition: order.partition,
      key: order.key ?? order.id,
      headers: order.headers,
      value: order.value,
      timestamp: String(order.timestampMs),
    }));
    const acks = await sender.send({ topic: this.names.topic, messages });
    const next = new Map(acks.map(({ partition, baseOffset }) => [partition, baseOffset && BigInt(baseOffset)]));
    const produced = stamped.map((order) => {
      const offset = next.get(order.partition);
      if (typeof offset !== "bigint") throw new Error(`Kafka gave no offset for partition ${order.partition}.`);
      next.set(order.partition, offset + 1n);
      return { ...order, offset };
    });
    for (const record of produced) this.produced.push(record);
    return produced;
  }

  /** For what is no longer a record: compacted away, or aborted and hidden from the consumer. */
  forget(records: Produced[]): void {
    const gone = new Set(records);
    const kept = this.produced.splice(0).filter((record) => !gone.has(record));
    for (const record of kept) this.produced.push(record);
  }

  async committedOffsets(): Promise<Map<number, bigint>> {
    const [topic] = await this.lab.admin.fetchOffsets({ groupId: this.names.group, topics: [this.names.topic] });
    return new Map(topic?.partitions.map(({ partition, offset }) => [partition, BigInt(offset)]));
  }

  /** Waits until the connector has committed past everything produced so far. */
  async settle(): Promise<void> {
    await waitFor(`${this.names.connector} to commit what was produced`, async () => {
      const committed = await this.committedOffsets();
      const done = this.produced.every(({ partition, offset }) => offset < (committed.get(partition) ?? 0n));
      return done || failIfDead(this.names.connector, await this.task());
    });
  }

  /** Produces, then settles. */
  async deliver(batch: Order[]): Promise<Produced[]> {
    const produced = await this.produce(batch);
    await this.settle();
    return produced;
  }

  /**
   * Runs `fault` and returns a window that holds exactly its records, and the backdrop if there is one. Five records
   * per partition go first, outside the window, so that it starts at offset 5 and not at 0.
   */
  async window(fault: () => Promise<void>): Promise<TimeWindow> {
    await this.deliver(orders(5 * PARTITIONS));
    const from = this.clock.boundary();
    if (await this.produceBackdrop(0.6, 0.6)) await this.settle();
    await fault();
    if ((await this.produceBackdrop(0.4, 1)) && (await this.task())?.state === "RUNNING") await this.settle();
    const to = this.clock.boundary();
    await waitFor("the window to close", () => Date.now() >= to, { intervalMs: 1 });
    return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
  }

  private async produceBackdrop(shareOfRecords: number, shareOfTimeLeft: number): Promise<boolean> {
    const count = Math.round(this.backdrop.records * shareOfRecords);
    if (count === 0) return false;
    const { fromMs, toMs } = this.clock.catchUp(shareOfTimeLeft);
    const times = Array.from({ length: count }, () => fromMs + Math.floor(Math.random() * (toMs - fromMs)));
    times.sort((a, b) => a - b);
    const chunk = 50 * PARTITIONS;
    for (let start = 0; start < count; start += chunk) {
      await this.produce(orders(Math.min(chunk, count - start)), (index) => times[start + index] ?? toMs);
    }
    return true;
  }

  private async task(): Promise<TaskStatus | undefined> {
    return (await this.lab.connect.status(this.names.connector))?.tasks[0];
  }
}

/** A failed task will not get there, and its trace says more than a timeout would. */
function failIfDead(connector: string, task: TaskStatus | undefined): false {
  if (task?.state === "FAILED") throw new Error(`The task of ${connector} failed:\n${task.trace ?? ""}`);
  return false;
}
