import assert from "node:assert/strict";
import type { Transaction } from "kafkajs";
import { untilServed } from "../clients/kafka";
import { encodeOrder, order, UNPARSABLE, type Order } from "../harness/orders";
import type { Pipeline, PipelineOptions, Produced, TimeWindow } from "../harness/pipeline";
import { recreateTopic } from "../harness/recreate-topic";
import { rewindTo, whileStopped } from "../harness/sink-control";
import { NO_DEDUPLICATION } from "../harness/table-options";
import { transact } from "../harness/transaction";
import { waitFor } from "../wait";
import { eventOf, FOREIGN_CURRENCY, rowsByEvent } from "./events";
import type { Plan, Rewind, Send, Step } from "./plan";

/** What was done to the pipeline, for the servers to confirm. */
export interface Enacted {
  window: TimeWindow;
  reread: { batch: Produced[]; bounds: Rewind["bounds"] }[];
  /** They had a row when a deletion named them. */
  deleted: Produced[];
  hiddenAborted: Produced[];
  tail: Produced[];
  /** They were sent again after the connector was paused. */
  replayWaits: Produced[];
}

const FIELDS = { good: undefined, unparsable: UNPARSABLE, tombstone: null };
/** A send is spread over this many milliseconds, so that a window's edge can fall inside its batches. */
const INSTANTS_PER_SEND = 8;
/** Keeps a request under the broker's size limit. */
const RECORDS_PER_REQUEST = 3000;

const STAMPS = { ahead: () => Date.now() + 1_800_000, epoch: () => 1, none: () => -1 };

export function optionsFor({ partitions, onError, deduplicates, isolation, foldsBy, shares }: Plan): PipelineOptions {
  const window = deduplicates ? " SETTINGS non_replicated_deduplication_window = 1000" : "";
  const folding = foldsBy && `ENGINE = ReplacingMergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY ${foldsBy}${window}`;
  return {
    partitions,
    deadLetters: onError === "dlq" || onError === "dlq-no-headers",
    engine: folding ?? (deduplicates ? undefined : NO_DEDUPLICATION),
    connector: {
      "consumer.override.isolation.level": isolation,
      // Under a shared name the offsets seem to go back, which would end a task that tolerates nothing.
      ...((onError === "drop" || shares === "token-name") && { "errors.tolerance": "all" }),
      ...(onError === "dlq-no-headers" && { "errors.deadletterqueue.context.headers.enable": "false" }),
    },
  };
}

/** Plays a plan through a running pipeline. Each step is committed before the next begins. */
export class Enactment {
  private readonly done: Omit<Enacted, "window"> = {
    reread: [],
    deleted: [],
    hiddenAborted: [],
    tail: [],
    replayWaits: [],
  };
  private readonly instants = new Set<number>();

  constructor(
    private readonly pipeline: Pipeline,
    private readonly plan: Plan,
  ) {}

  async run(): Promise<Enacted> {
    const { pipeline, plan } = this;
    await this.prepare();
    for (const step of plan.steps) await this.take(step);
    if (plan.foldsBy === "sku") await pipeline.lab.clickhouse.run(`OPTIMIZE TABLE ${pipeline.qualifiedTable} FINAL`);
    const instants = [...this.instants];
    const afterAll = Math.max(...instants) + 1;
    const edge = (share: number): string =>
      new Date(instants[Math.floor(share * instants.length)] ?? afterAll).toISOString();
    return { ...this.done, window: { from: edge(this.plan.edges.from), to: edge(this.plan.edges.to) } };
  }

  private get otherTopic(): string {
    return `${this.pipeline.names.topic}-other`;
  }

  private async prepare(): Promise<void> {
    const { pipeline, plan, otherTopic } = this;
    const { lab, names } = pipeline;
    if (plan.replicaLags && pipeline.replicated)
      await lab.nodes[1]?.run(`SYSTEM STOP FETCHES ${pipeline.qualifiedTable}`);
    if (plan.earlierLife) {
      await this.take({ kind: "send", send: plan.earlierLife });
      await whileStopped(pipeline, () => recreateTopic(pipeline, plan.partitions));
      this.instants.clear();
    }
    if (!plan.shares) return;
    await lab.admin.createTopics({ topics: [{ topic: otherTopic, numPartitions: 1 }], waitForLeaders: false });
    await untilServed(lab.admin, otherTopic);
    const router = {
      transforms: "one",
      "transforms.one.type": "org.apache.kafka.connect.transforms.RegexRouter",
      "transforms.one.regex": ".*",
      "transforms.one.replacement": names.topic,
    };
    const connector = {
      topics: `${names.topic},${otherTopic}`,
      topic2TableMap: `${names.topic}=${names.table},${otherTopic}=${names.table}`,
      ...(plan.shares === "token-name" && router),
    };
    await whileStopped(pipeline, () => pipeline.configureConnector({ connector }));
  }

  private async take(step: Step): Promise<void> {
    const { pipeline } = this;
    switch (step.kind) {
      case "send":
        await this.produce(step.send);
        return pipeline.settle();
      case "transaction":
        await this.transact(step);
        return pipeline.settle();
      case "restart":
        await this.take({ kind: "send", send: step.send });
        await whileStopped(pipeline, async () => {
          for (const rewind of step.rewinds) await this.rewind(rewind);
        });
        return pipeline.settle();
      case "delete":
        return this.delete(step);
      case "same-ids": {
        const earlier = pipeline.produced.filter(({ fields }) => fields !== null);
        await this.produce(step.send, undefined, (fresh, index) => ({
          ...fresh,
          key: fresh.id,
          id: earlier[index]?.id ?? fresh.id,
        }));
        return pipeline.settle();
      }
      case "misstamped": {
        const eventTimeMs = Date.now();
        const batch = step.send.map(({ partition, kind }) => order(partition, { fields: FIELDS[kind], eventTimeMs }));
        await pipeline.produce(batch, (index) => (index % 3 === 0 ? STAMPS[step.stamp]() : eventTimeMs));
        return pipeline.settle();
      }
      case "neighbour": {
        const fields = { currency: FOREIGN_CURRENCY };
        const values = pipeline.produced
          .slice(-step.records)
          .map(({ id }) => encodeOrder({ partition: 0, id, fields }, Date.now()));
        await pipeline.lab.producer.send({ topic: this.otherTopic, messages: values.map((value) => ({ value })) });
        return this.untilCommitted(this.otherTopic, [0]);
      }
      case "repair":
        return this.repair(step);
      case "pending":
        await this.pause();
        this.done.tail = await this.produce(step.send);
    }
  }

  private async pause(): Promise<void> {
    const { lab, names } = this.pipeline;
    await lab.connect.request("PUT", `/connectors/${names.connector}/pause`);
    await this.pipeline.waitForTask("PAUSED");
  }

  /** Only for partitions that end in a record. No sink commits a transaction's marker. */
  private async untilCommitted(topic: string, partitions: number[]): Promise<void> {
    const { lab, names } = this.pipeline;
    const ends = (await lab.admin.fetchTopicOffsets(topic)).filter(({ partition }) => partitions.includes(partition));
    await waitFor(`${topic} to be committed`, async () => {
      const [commits] = await lab.admin.fetchOffsets({ groupId: names.group, topics: [topic] });
      return ends.every(({ partition, high }) =>
        commits?.partitions.some((own) => own.partition === partition && own.offset === high),
      );
    });
  }

  private async repair({ mended, times, waits }: Extract<Step, { kind: "repair" }>): Promise<void> {
    const { pipeline } = this;
    const { lab, names } = pipeline;
    const rows = await rowsByEvent(pipeline);
    const dropped = pipeline.produced.filter(
      (record) => record.fields !== null && !rows.has(eventOf(record)) && !this.done.deleted.includes(record),
    );
    if (dropped.length === 0) return;
    const mend = (value: string | null): string | null => (mended ? (value?.replace('"2 boxes"', "2") ?? null) : value);
    const messages = dropped.map(({ partition, id, key = id, value }) => ({ partition, key, value: mend(value) }));
    await waitFor("the window to close", () => Date.now() > Math.max(...this.instants) + 1, { intervalMs: 1 });
    if (waits) await this.pause();
    for (let time = 0; time < times; time++) await lab.producer.send({ topic: names.topic, messages });
    if (waits) this.done.replayWaits = dropped;
    else
      await this.untilCommitted(
        names.topic,
        dropped.map(({ partition }) => partition),
      );
  }

  private async produce(
    send: Send,
    transaction?: Transaction,
    change: (fresh: Order, index: number) => Order = (fresh) => fresh,
  ): Promise<Produced[]> {
    const produced: Produced[] = [];
    for (let start = 0; start < send.length; start += RECORDS_PER_REQUEST) {
      const part = send.slice(start, start + RECORDS_PER_REQUEST);
      const batch = part.map(({ partition, kind }) => order(partition, { fields: FIELDS[kind] })).map(change);
      const spread = Math.min(INSTANTS_PER_SEND, batch.length);
      const firstMs = Date.now();
      // Markers carry the broker's time. No record may be ahead of it, or timestamps would not rise with offsets.
      await waitFor("the send's last instant", () => Date.now() > firstMs + spread, { intervalMs: spread });
      const timestampOf = (index: number): number => firstMs + Math.floor((index * spread) / batch.length);
      produced.push(...(await this.pipeline.produce(batch, timestampOf, transaction)));
    }
    for (const { timestampMs } of produced) this.instants.add(timestampMs);
    return produced;
  }

  private async transact({ send, amid, ending }: Extract<Step, { kind: "transaction" }>): Promise<void> {
    const records = await transact(this.pipeline, ending, async (transaction) => {
      const own = await this.produce(send, transaction);
      // A sink that reads open transactions would otherwise race with `amid`, and the seed would not fix the batches.
      if (this.plan.isolation === "read_uncommitted" && amid.length > 0) await this.pipeline.settle();
      await this.produce(amid);
      return own;
    });
    if (ending === "commit" || this.plan.isolation === "read_uncommitted") return;
    this.pipeline.forget(records);
    this.done.hiddenAborted.push(...records);
  }

  private async rewind({ partition, bounds, records, behind }: Rewind): Promise<void> {
    const again = this.pipeline.produced.filter((record) => record.partition === partition).slice(-records);
    await rewindTo(this.pipeline, again);
    this.done.reread.push({ bounds, batch: [...again, ...(await this.produce(behind))] });
  }

  private async delete({ statement, runs }: Extract<Step, { kind: "delete" }>): Promise<void> {
    const { lab, qualifiedTable: table, produced } = this.pipeline;
    const held = await lab.clickhouse.rows<{ id: string }>(`SELECT DISTINCT id FROM ${table} ORDER BY id`);
    const ids = runs
      .flatMap(({ at, rows }) => held.slice(Math.floor(at * held.length)).slice(0, rows))
      .map(({ id }) => id);
    const hadRows = await rowsByEvent(this.pipeline);
    const condition = `id IN (${ids.join()})`;
    await lab.clickhouse.run(
      statement === "lightweight"
        ? `DELETE FROM ${table} WHERE ${condition}`
        : `ALTER TABLE ${table} DELETE WHERE ${condition} SETTINGS mutations_sync = 2`,
    );
    assert.deepEqual(await lab.clickhouse.rows(`SELECT id FROM ${table} WHERE ${condition}`), []);
    this.done.deleted.push(...produced.filter((record) => ids.includes(record.id) && hadRows.has(eventOf(record))));
  }
}
