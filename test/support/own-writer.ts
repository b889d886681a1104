import { encodeOrder, order, type Order } from "@/lab/harness/orders";
import type { Pipeline, Produced, TimeWindow } from "@/lab/harness/pipeline";
import type { Run } from "@/lib/model/run";
import type { Bench } from "./bench";
import { runOn, type RunOptions } from "./run";

export const batch = (size: number, details: Parameters<typeof order>[1] = {}): Order[] =>
  Array.from({ length: size }, () => order(0, details));

export const rowOf = (record: Produced): string => record.value ?? "";

/** For a record that the test has changed. What it does not set is drawn anew. */
export const rowLike = (record: Produced): string => encodeOrder(record, record.timestampMs) ?? "";

/** A consumer of one partition that the test plays itself, so that it can write any rows for any records. */
export class OwnWriter {
  readonly #fromMs = Date.now() - 1000;

  private constructor(readonly pipeline: Pipeline) {}

  static async start(
    bench: Bench,
    label: string,
    engine?: string,
    topicConfig?: Record<string, string>,
  ): Promise<OwnWriter> {
    return new OwnWriter(await bench.pipeline(label, { noConnector: true, partitions: 1, engine, topicConfig }));
  }

  get window(): TimeWindow {
    return { from: new Date(this.#fromMs).toISOString(), to: new Date().toISOString() };
  }

  /** With the token that the sink would give the records, unless there are none. */
  async insert(rows: string[], records: Produced[] = [], into: string = this.pipeline.qualifiedTable): Promise<void> {
    const { lab, names } = this.pipeline;
    const token = records.length > 0 ? `${names.topic}-0-${records[0]?.offset}-${records.at(-1)?.offset}` : "";
    const settings = `async_insert = 0, date_time_input_format = 'best_effort', insert_deduplication_token = '${token}'`;
    await lab.clickhouse.run(`INSERT INTO ${into} SETTINGS ${settings} FORMAT JSONEachRow\n${rows.join("\n")}`);
  }

  async commit(): Promise<void> {
    const { lab, names, produced } = this.pipeline;
    const partitions = [{ partition: 0, offset: String((produced.at(-1)?.offset ?? -1n) + 1n) }];
    await lab.admin.setOffsets({ groupId: names.group, topic: names.topic, partitions });
  }

  async deliver(orders: Order[], rowsOf = (records: Produced[]) => records.map(rowOf)): Promise<Produced[]> {
    const records = await this.pipeline.produce(orders);
    await this.insert(rowsOf(records), records);
    await this.commit();
    return records;
  }

  async run(options: RunOptions = {}, window: TimeWindow = this.window): Promise<Run> {
    const { pipeline } = this;
    for (const node of pipeline.lab.nodes) await node.flushLogs();
    const consumer = { group: pipeline.names.group };
    return runOn({ pipeline, window }, { ...options, pipeline: { consumer, ...options.pipeline } });
  }
}
