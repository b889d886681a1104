import http from "node:http";
import type { Message } from "kafkajs";
import type { Pipeline, TimeWindow } from "@/lab";
import { waitFor } from "@/lab/wait";
import type { Bench } from "./bench";
import { listen } from "./listener";

export type Row = Record<string, unknown>;

/**
 * A topic of one partition and a table, with the test in the sink's place: the lab's worker has no converter for a
 * registry, and none of Debezium's transforms. Inserts carry the real sink's tokens.
 */
export class EncodedPipeline {
  readonly #from = new Date(Date.now() - 1).toISOString();
  #next = 0;

  private constructor(readonly pipeline: Pipeline) {}

  static async create(bench: Bench, label: string, table?: string): Promise<EncodedPipeline> {
    const pipeline = await bench.pipeline(label, { noConnector: true, partitions: 1 });
    for (const node of table === undefined ? [] : bench.lab.nodes) {
      await node.run(`DROP TABLE ${pipeline.qualifiedTable} SYNC`);
      await node.run(`CREATE TABLE ${pipeline.qualifiedTable} ${table ?? ""}`);
    }
    return new EncodedPipeline(pipeline);
  }

  /** Produces one batch. The sink writes `rows` for it, or with null passes it over. */
  async batch(messages: Message[], rows: Row[] | null): Promise<void> {
    const { lab, names } = this.pipeline;
    await lab.producer.send({ topic: names.topic, messages: messages.map((one) => ({ ...one, partition: 0 })) });
    await this.consume(messages.length, rows);
  }

  /** The same for records that something else has produced. */
  async consume(count: number, rows: Row[] | null): Promise<void> {
    const { lab, names, qualifiedTable } = this.pipeline;
    const token = `${names.topic}-0-${this.#next}-${this.#next + count - 1}`;
    this.#next += count;
    if (rows === null) return;
    const settings = `insert_deduplication_token = '${token}', date_time_input_format = 'best_effort', async_insert = 0`;
    const lines = rows.map((row) => JSON.stringify(row)).join("\n");
    await lab.clickhouse.run(`INSERT INTO ${qualifiedTable} SETTINGS ${settings} FORMAT JSONEachRow\n${lines}`);
  }

  /** Commits, and gives a window that holds everything so far. */
  async settle(): Promise<{ pipeline: Pipeline; window: TimeWindow }> {
    const { lab, names } = this.pipeline;
    const partitions = [{ partition: 0, offset: String(this.#next) }];
    await lab.admin.setOffsets({ groupId: names.group, topic: names.topic, partitions });
    const toMs = Date.now() + 1;
    await waitFor("the window to close", () => Date.now() >= toMs, { intervalMs: 1 });
    return { pipeline: this.pipeline, window: { from: this.#from, to: new Date(toMs).toISOString() } };
  }

  /** Connect's REST API for the connector that would have done the same, until the current test ends. */
  async connect(more: Record<string, string> = {}): Promise<{ url: string }> {
    const { topic, database, table, group } = this.pipeline.names;
    const config = {
      topics: topic,
      database,
      topic2TableMap: `${topic}=${table}`,
      "consumer.override.group.id": group,
      "errors.tolerance": "all",
      ...more,
    };
    const status = { connector: { state: "RUNNING" }, tasks: [{ id: 0, state: "RUNNING" }] };
    const server = http.createServer(({ url }, response) => {
      response.end(JSON.stringify(url?.endsWith("/config") ? config : status));
    });
    return { url: `http://${(await listen(server)).address}` };
  }
}
