import { order, tokenOf, type ClickHouseNode, type Pipeline } from "@/lab";
import { encodeOrder } from "@/lab/harness/orders";
import type { Bench, Incident } from "./bench";

export type Subject = Pick<Incident, "pipeline" | "window">;

/** Writes one record to each of the nodes in turn, as the sink would. */
export async function writtenTo(bench: Bench, nodes: ClickHouseNode[], label: string): Promise<Subject> {
  const engine =
    "ENGINE = MergeTree ORDER BY id SETTINGS old_parts_lifetime = 0, cleanup_delay_period = 1, max_cleanup_delay_period = 1, cleanup_delay_period_random_add = 0, cleanup_thread_preferred_points_per_iteration = 0";
  const pipeline = await bench.pipeline(label, { noConnector: true, partitions: 1, engine });
  const from = new Date().toISOString();
  for (const node of nodes) await write(pipeline, node);
  const { group: groupId, topic } = pipeline.names;
  await bench.lab.admin.setOffsets({ groupId, topic, partitions: [{ partition: 0, offset: String(nodes.length) }] });
  return { pipeline, window: { from, to: new Date().toISOString() } };
}

async function write(pipeline: Pipeline, node: ClickHouseNode): Promise<void> {
  const batch = await pipeline.produce([order(0)]);
  const settings = `insert_deduplication_token = '${tokenOf(pipeline, batch)}', async_insert = 0, date_time_input_format = 'best_effort'`;
  const rows = batch.map((record) => String(encodeOrder(record, record.timestampMs))).join("\n");
  await node.run(`INSERT INTO ${pipeline.qualifiedTable} SETTINGS ${settings} FORMAT JSONEachRow ${rows}`);
}
