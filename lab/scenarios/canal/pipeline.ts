import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import type { SearchServer } from "../../clients/search-server";
import { RecordClock } from "../../harness/clock";
import type { Lab } from "../../harness/connections";
import { RETENTION_MS, type Names, type TimeWindow } from "../../harness/pipeline";
import type { Bench } from "../../harness/scenario";
import { CanalAdapter } from "../../programs/canal-adapter";
import type { AdapterOptions, FlatMessage } from "../../programs/canal-settings";
import { OPENSEARCH, type SearchEngine } from "../../services/search-engines";
import { ensureSearchServer } from "../../services/search-server";
import { untilServed } from "../../clients/kafka";
import { waitFor } from "../../wait";
import { DATABASE, TABLE, WORKS_MAPPING, type Change } from "./changes";

export const PARTITIONS = 3;

export interface CanalOptions {
  /** OpenSearch by default. */
  engine?: SearchEngine;
  adapter?: AdapterOptions;
  /** The `properties` of the index's mapping. */
  mapping?: object;
  indexSettings?: object;
}

export interface Sent {
  message: FlatMessage;
  partition: number;
  offset: bigint;
  timestampMs: number;
}

export interface CanalConfig {
  connections: Record<string, object>;
  pipeline: Record<string, unknown>;
}

/** One topic, adapter and index under names of their own, and a memory of every message sent through them. */
export class CanalPipeline {
  readonly names: Names;
  readonly index: string;
  readonly adapter: CanalAdapter;
  readonly sent: Sent[] = [];
  private readonly clock = new RecordClock();

  private constructor(
    readonly lab: Lab,
    private readonly engine: SearchEngine,
    readonly search: SearchServer,
    label: string,
    readonly options: CanalOptions,
  ) {
    const topic = `${label}-${randomBytes(3).toString("hex")}`;
    const source = { topic, group: `${topic}-g1`, database: DATABASE, table: TABLE };
    this.names = { ...source, connector: "", deadLetterTopic: null };
    this.index = topic.replaceAll("-", "_");
    this.adapter = new CanalAdapter({
      ...source,
      ...lab.endpoints.kafka,
      searchUrl: search.url,
      searchLogin: search.login,
      index: this.index,
    });
  }

  /** Creates the topic and the index, and starts the adapter, which is stopped at cleanup. */
  static async create(
    { lab, onCleanup }: Pick<Bench, "lab" | "onCleanup">,
    label: string,
    options: CanalOptions = {},
  ): Promise<CanalPipeline> {
    const { engine = OPENSEARCH } = options;
    const pipeline = new CanalPipeline(lab, engine, await ensureSearchServer(engine), label, options);
    const { topic } = pipeline.names;
    const configEntries = [{ name: "retention.ms", value: String(RETENTION_MS) }];
    const topics = [{ topic, numPartitions: PARTITIONS, replicationFactor: 1, configEntries }];
    await lab.admin.createTopics({ topics, waitForLeaders: false });
    await pipeline.search.createIndex(pipeline.index, options.mapping ?? WORKS_MAPPING, options.indexSettings);
    await untilServed(lab.admin, topic);
    onCleanup(() => pipeline.adapter.stop());
    await pipeline.adapter.start(options.adapter);
    return pipeline;
  }

  /** Sends one record batch, which a fetch never splits: after `settle`, it is one poll of the adapter. */
  async produce(partition: number, changes: Change[]): Promise<Sent[]> {
    const timestampMs = this.clock.now();
    const times = { es: timestampMs - (timestampMs % 1000), ts: timestampMs };
    const flat = changes.map((change, index) => ({ ...change, ...times, id: this.sent.length + index + 1 }));
    const messages = flat.map((message) => ({
      partition,
      value: JSON.stringify(message),
      timestamp: String(timestampMs),
    }));
    const [ack] = await this.lab.producer.send({ topic: this.names.topic, messages });
    assert.ok(ack?.baseOffset, `Kafka gave no offset for partition ${partition}.`);
    const base = BigInt(ack.baseOffset);
    const sent = flat.map((message, index) => ({ message, partition, timestampMs, offset: base + BigInt(index) }));
    this.sent.push(...sent);
    return sent;
  }

  async committedOffsets(): Promise<Map<number, bigint>> {
    const [topic] = await this.lab.admin.fetchOffsets({ groupId: this.names.group, topics: [this.names.topic] });
    return new Map(topic?.partitions.map(({ partition, offset }) => [partition, BigInt(offset)]));
  }

  /** Waits until the adapter has committed past everything produced so far. */
  async settle(): Promise<void> {
    const committedAll = async (): Promise<boolean> => {
      assert.ok(this.adapter.running, `The adapter has stopped. See the folder of ${this.adapter.logFile}.`);
      const committed = await this.committedOffsets();
      return this.sent.every(({ partition, offset }) => offset < (committed.get(partition) ?? 0n));
    };
    await waitFor("the adapter to commit what was produced", committedAll, { intervalMs: 50 });
  }

  async deliver(partition: number, changes: Change[]): Promise<Sent[]> {
    const sent = await this.produce(partition, changes);
    await this.settle();
    return sent;
  }

  /** Runs `work` and returns a window that holds exactly its messages. */
  async window(work: () => Promise<unknown>): Promise<TimeWindow> {
    const from = this.clock.boundary();
    await work();
    const to = this.clock.boundary();
    await waitFor("the window to close", () => Date.now() >= to, { intervalMs: 1 });
    return { from: new Date(from).toISOString(), to: new Date(to).toISOString() };
  }

  /** Rowtrace's config for it, with or without the adapter's address. */
  config({ status = true }: { status?: boolean } = {}): CanalConfig {
    const { topic, group, database, table } = this.names;
    const { timezone = "UTC", fields } = this.options.adapter ?? {};
    return {
      connections: {
        events: { kind: "kafka", brokers: this.lab.endpoints.kafka.brokers },
        search: { kind: this.engine.kind, url: this.search.url, ...this.engine.logins?.reader },
        ...(status && { adapter: { kind: "canal", url: this.adapter.url } }),
      },
      pipeline: {
        timezone,
        kafka: { connection: "events", topic },
        consumer: { group },
        sink: { connection: "search", index: this.index },
        canal: {
          database,
          table,
          ...(status && { connection: "adapter", destination: topic }),
          ...(fields && { fields }),
        },
      },
    };
  }
}
