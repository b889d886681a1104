import assert from "node:assert/strict";
import type { Transaction } from "kafkajs";
import { order, UNPARSABLE } from "../harness/orders";
import type { Pipeline, PipelineOptions, Produced, TimeWindow } from "../harness/pipeline";
import { rewindTo, whileStopped } from "../harness/sink-control";
import { NO_DEDUPLICATION } from "../harness/table-options";
import { transact } from "../harness/transaction";
import { waitFor } from "../wait";
import type { Plan, Rewind, Send, Step } from "./plan";

/** What was done to the pipeline, for the servers to confirm. */
export interface Enacted {
  window: TimeWindow;
  reread: { batch: Produced[]; bounds: Rewind["bounds"] }[];
  /** They had a row when a deletion named them. */
  deleted: Produced[];
  hiddenAborted: Produced[];
  tail: Produced[];
}

const FIELDS = { good: undefined, unparsable: UNPARSABLE, tombstone: null };
/** A send is spread over this many milliseconds, so that a window's edge can fall inside its batches. */
const INSTANTS_PER_SEND = 8;
/** Keeps a request under the broker's size limit. */
const RECORDS_PER_REQUEST = 3000;

export function optionsFor({ partitions, onError, deduplicates, isolation }: Plan): PipelineOptions {
  return {
    partitions,
    deadLetters: onError === "dlq" || onError === "dlq-no-headers",
    engine: deduplicates ? undefined : NO_DEDUPLICATION,
    connector: {
      "consumer.override.isolation.level": isolation,
      ...(onError === "drop" && { "errors.tolerance": "all" }),
      ...(onError === "dlq-no-headers" && { "errors.deadletterqueue.context.headers.enable": "false" }),
    },
  };
}

/** Plays a plan through a running pipeline. Each step is committed before the next begins. */
export class Enactment {
  private readonly done: Omit<Enacted, "window"> = { reread: [], deleted: [], hiddenAborted: [], tail: [] };
  private readonly instants = new Set<number>();

  constructor(
    private readonly pipeline: Pipeline,
    private readonly plan: Plan,
  ) {}

  async run(): Promise<Enacted> {
    for (const step of this.plan.steps) await this.take(step);
    const instants = [...this.instants];
    const afterAll = Math.max(...instants) + 1;
    const edge = (share: number): string =>
      new Date(instants[Math.floor(share * instants.length)] ?? afterAll).toISOString();
    return { ...this.done, window: { from: edge(this.plan.edges.from), to: edge(this.plan.edges.to) } };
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
      case "pending":
        await pipeline.lab.connect.request("PUT", `/connectors/${pipeline.names.connector}/pause`);
        await pipeline.waitForTask("PAUSED");
        this.done.tail = await this.produce(step.send);
    }
  }

  private async produce(send: Send, transaction?: Transaction): Promise<Produced[]> {
    const produced: Produced[] = [];
    for (let start = 0; start < send.length; start += RECORDS_PER_REQUEST) {
      const part = send.slice(start, start + RECORDS_PER_REQUEST);
      const batch = part.map(({ partition, kind }) => order(partition, { fields: FIELDS[kind] }));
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
    const condition = `id IN (${ids.join()})`;
    await lab.clickhouse.run(
      statement === "lightweight"
        ? `DELETE FROM ${table} WHERE ${condition}`
        : `ALTER TABLE ${table} DELETE WHERE ${condition} SETTINGS mutations_sync = 2`,
    );
    assert.deepEqual(await lab.clickhouse.rows(`SELECT id FROM ${table} WHERE ${condition}`), []);
    this.done.deleted.push(...produced.filter(({ id }) => ids.includes(id)));
  }
}
