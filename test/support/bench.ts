import { randomBytes } from "node:crypto";
import { afterAll, beforeAll } from "vitest";
import { Pipeline, withLab, type Lab, type PipelineOptions, type Produced, type TimeWindow } from "@/lab";
import { untilServed } from "@/lab/clients/kafka";
import { refuseOneBatch } from "@/lab/harness/refused-batch";

export interface Incident {
  pipeline: Pipeline;
  window: TimeWindow;
  /** The records that did not reach the table. */
  batch: Produced[];
}

/** Keeps the lab's connections open through one test file, and removes its connectors afterwards. */
export class Bench {
  #lab: Lab | undefined;
  readonly #connectors: string[] = [];

  /** With `oneNode`, configs name no cluster. The sinks write to one node, and a run on both takes three times the CPU. */
  constructor({ oneNode = false } = {}) {
    const open = new AbortController();
    let session: Promise<void> | undefined;
    beforeAll(async () => {
      await new Promise<void>((resolve, reject) => {
        session = withLab(async (lab) => {
          const clickhouse = { ...lab.endpoints.clickhouse, ...(oneNode && { cluster: "none" }) };
          this.#lab = { ...lab, endpoints: { ...lab.endpoints, clickhouse } };
          resolve();
          await new Promise((closed) => {
            open.signal.addEventListener("abort", closed);
          });
        }).catch(reject);
      });
    });
    afterAll(async () => {
      try {
        for (const name of this.#connectors) await this.lab.connect.remove(name);
      } finally {
        open.abort();
        await session;
      }
    });
  }

  get lab(): Lab {
    if (!this.#lab) throw new Error("The lab is connected only inside hooks and tests.");
    return this.#lab;
  }

  async pipeline(label: string, options?: PipelineOptions): Promise<Pipeline> {
    const pipeline = new Pipeline(this.lab, label, options);
    if (!options?.noConnector) this.#connectors.push(pipeline.names.connector);
    await pipeline.create();
    return pipeline;
  }

  /** The fault of silent-drop or, with `deadLetters`, of dlq-batch: 11 records, 3 of them refused as one batch. */
  async refusedBatch(label: string, options: PipelineOptions = {}): Promise<Incident> {
    const connector = { "errors.tolerance": "all", ...options.connector };
    const pipeline = await this.pipeline(label, { ...options, connector });
    return { pipeline, ...(await refuseOneBatch(pipeline)) };
  }

  /** A topic of one partition, with no connector. */
  async topic(label: string): Promise<string> {
    const topic = `${label}-${randomBytes(3).toString("hex")}`;
    const { admin } = this.lab;
    await admin.createTopics({ topics: [{ topic, numPartitions: 1, replicationFactor: 1 }], waitForLeaders: false });
    await untilServed(admin, topic);
    return topic;
  }
}

export function producedIn(pipeline: Pipeline, { from, to }: TimeWindow): Produced[] {
  return pipeline.produced.filter(({ timestampMs }) => timestampMs >= Date.parse(from) && timestampMs < Date.parse(to));
}
