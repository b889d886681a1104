import { randomBytes } from "node:crypto";
import type { ClickHouseNode } from "../clients/clickhouse";
import { untilServed } from "../clients/kafka";
import { isWholeServer } from "../versions";
import { waitFor } from "../wait";
import type { Lab } from "./connections";
import { order } from "./orders";
import { RETENTION_MS, type Names, type Produced, type TimeWindow } from "./pipeline";
import { replicating } from "./table-options";

/** A record's value: fields to send as JSON, or the text itself. */
export type Value = Record<string, unknown> | string;

const textOf = (value: Value): string => (typeof value === "string" ? value : JSON.stringify(value));

/** A topic of one partition, and any tables and views in a database of their own, for which `$` stands in SQL. */
export class Route {
  /** Only their places and times are the records' own. */
  readonly produced: Produced[] = [];
  /** The nodes that get a Kafka table. */
  consumers: ClickHouseNode[];
  #fromMs = Date.now() - 1000;

  /** The other topics of its consumer. */
  readonly siblings: Route[] = [];

  private constructor(
    readonly lab: Lab,
    readonly names: Names,
  ) {
    this.consumers = [lab.clickhouse];
  }

  /** `table` is the one that the config names. Where the lab's nodes can be replicas, its MergeTree tables replicate. */
  static async create(lab: Lab, label: string, table: string, statements: string[]): Promise<Route> {
    const topic = `${label}-${randomBytes(3).toString("hex")}`;
    const [database, connector] = [topic.replaceAll("-", "_"), `${topic}-sink`];
    const group = `connect-${connector}`;
    const route = new Route(lab, { topic, database, table, connector, group, deadLetterTopic: null, groupOnly: true });
    await route.#createTopic();
    await route.define("CREATE DATABASE $", ...statements);
    return route;
  }

  /** Another topic, with this one's group and tables, and its name and a dot before `suffix`. */
  async sibling(suffix: string): Promise<Route> {
    const other = new Route(this.lab, { ...this.names, topic: `${this.names.topic}.${suffix}` });
    await other.#createTopic();
    this.siblings.push(other);
    return other;
  }

  async #createTopic(): Promise<void> {
    const configEntries = [{ name: "retention.ms", value: String(RETENTION_MS) }];
    const topics = [{ topic: this.names.topic, numPartitions: 1, replicationFactor: 1, configEntries }];
    await this.lab.admin.createTopics({ topics, waitForLeaders: false });
    await untilServed(this.lab.admin, this.names.topic);
  }

  get window(): TimeWindow {
    return { from: new Date(this.#fromMs).toISOString(), to: new Date(Date.now() + 1).toISOString() };
  }

  /** Leaves all that was produced so far before the window. */
  async startWindow(): Promise<void> {
    this.#fromMs = Date.now() + 1;
    await waitFor("the window to open", () => Date.now() > this.#fromMs, { intervalMs: 1 });
  }

  #spelled(statement: string): string {
    return statement.replaceAll("$", this.names.database);
  }

  /** On every node. */
  async define(...statements: string[]): Promise<void> {
    for (const statement of statements) {
      const replicates = isWholeServer() && /^CREATE TABLE .*ENGINE = \w*MergeTree/.test(statement);
      const own = replicates ? replicating(statement, `/tables/$/${randomBytes(4).toString("hex")}`) : statement;
      for (const node of this.lab.nodes) await node.run(this.#spelled(own));
    }
  }

  /** On the node that is written to. */
  run(statement: string): Promise<string> {
    return this.lab.clickhouse.run(this.#spelled(statement));
  }

  async number(query: string): Promise<number> {
    const [row] = await this.lab.clickhouse.rows<{ value: unknown }>(`SELECT (${this.#spelled(query)}) AS value`);
    return Number(row?.value);
  }

  /** Returns the token that the sink would give the batch. */
  async produce(values: (Value | Buffer)[]): Promise<string> {
    const { topic } = this.names;
    const [first, timestampMs] = [this.produced.length, Date.now()];
    const messages = values.map((value) => ({
      value: Buffer.isBuffer(value) ? value : textOf(value),
      timestamp: String(timestampMs),
    }));
    await this.lab.producer.send({ topic, messages });
    for (const { value } of messages)
      this.produced.push({
        ...order(0),
        offset: BigInt(this.produced.length),
        timestampMs,
        eventTimeMs: timestampMs,
        value: String(value),
      });
    return `${topic}-0-${first}-${this.produced.length - 1}`;
  }

  /** Makes the Kafka table `queue`, and the views that read it. */
  async consume(columns: string, settings: string, ...views: string[]): Promise<void> {
    const { group } = this.names;
    const topic = [this, ...this.siblings].map(({ names }) => names.topic).join();
    const brokers = this.lab.endpoints.kafka.brokers.join();
    const queue = `CREATE TABLE $.queue (${columns}) ENGINE = Kafka SETTINGS kafka_broker_list = '${brokers}',
      kafka_topic_list = '${topic}', kafka_group_name = '${group}', kafka_flush_interval_ms = 300, ${settings}`;
    for (const node of this.consumers)
      for (const statement of [queue, ...views]) await node.run(this.#spelled(statement));
    await this.untilMembers(this.consumers.length);
  }

  /** A rebalance in the middle of a block would write it twice. */
  async untilMembers(count: number): Promise<void> {
    const { group } = this.names;
    await waitFor(`${group} to have all its members`, async () => {
      const [own] = (await this.lab.admin.describeGroups([group])).groups;
      return own?.state === "Stable" && own.members.length === count;
    });
  }

  /** A Kafka table keeps to the views that it had when its block began. Detaching it would cost a session's timeout. */
  async untilNextBlock(): Promise<void> {
    const lastPoll = (): Promise<number> =>
      this.number("SELECT max(toUInt32(last_poll_time)) FROM system.kafka_consumers WHERE database = '$'");
    for (let polls = 3; polls > 0; polls--) {
      const before = await lastPoll();
      await waitFor("the Kafka table to poll again", async () => (await lastPoll()) > before, { intervalMs: 500 });
    }
  }

  async insert(table: string, rows: Value[], token = ""): Promise<void> {
    const settings = `async_insert = 0, date_time_input_format = 'best_effort', insert_deduplication_token = '${token}'`;
    const into = `${this.names.database}.${table}`;
    await this.lab.clickhouse.run(
      `INSERT INTO ${into} SETTINGS ${settings} FORMAT JSONEachRow\n${rows.map(textOf).join("\n")}`,
    );
  }

  /** Plays a writer that sets the sink's token, and writes `rows` for the records. Returns that token. */
  async deliver(table: string, values: Value[], rows: Value[] = values): Promise<string> {
    const token = await this.produce(values);
    if (rows.length > 0) await this.insert(table, rows, token);
    const { group: groupId, topic } = this.names;
    await this.lab.admin.setOffsets({
      groupId,
      topic,
      partitions: [{ partition: 0, offset: String(this.produced.length) }],
    });
    return token;
  }

  /** Waits until the group has committed all that was produced. */
  async settle(): Promise<void> {
    const { group: groupId, topic } = this.names;
    await waitFor(`${groupId} to commit what was produced`, async () => {
      const [own] = await this.lab.admin.fetchOffsets({ groupId, topics: [topic] });
      return Number(own?.partitions[0]?.offset) >= this.produced.length;
    });
  }

  async untilReplicated(): Promise<void> {
    const lagging = `SELECT table FROM system.replicas WHERE database = '${this.names.database}'`;
    for (const node of isWholeServer() ? this.lab.nodes : [])
      for (const { table } of await node.rows<{ table: string }>(lagging))
        await node.run(`SYSTEM SYNC REPLICA ${this.names.database}.\`${table}\` LIGHTWEIGHT`);
  }

  /** It needs no connection to Kafka. */
  async remove(): Promise<void> {
    await this.define("DROP DATABASE IF EXISTS $");
  }
}
