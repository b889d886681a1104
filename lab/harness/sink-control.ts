import assert from "node:assert/strict";
import { waitFor } from "../wait";
import type { Pipeline, Produced } from "./pipeline";

/** Does `work` while the connector has no task. The new task remembers nothing of the old one's batches or tables. */
export async function whileStopped<T>(pipeline: Pipeline, work: () => Promise<T>): Promise<T> {
  const { lab, names } = pipeline;
  await lab.connect.request("PUT", `/connectors/${names.connector}/stop`);
  await waitFor(`${names.connector} to stop and leave its group`, async () => {
    const status = await lab.connect.status(names.connector);
    if (status?.connector.state !== "STOPPED" || status.tasks.length > 0) return false;
    const { groups } = await lab.admin.describeGroups([names.group]);
    return groups.every(({ members }) => members.length === 0);
  });
  const result = await work();
  await lab.connect.request("PUT", `/connectors/${names.connector}/resume`);
  // Any state will do: some faults fail the task at its first poll.
  await waitFor(`${names.connector} to get a task`, async () => {
    const status = await lab.connect.status(names.connector);
    return status?.tasks.some(({ state }) => state !== "UNASSIGNED");
  });
  return result;
}

/** Puts a stopped connector's commit back to the start of `batch`, where a crash before the commit would leave it. */
export async function rewindTo({ lab, names }: Pipeline, [first]: Produced[]): Promise<void> {
  assert.ok(first, "An empty batch has no offset.");
  const partition = { kafka_topic: names.topic, kafka_partition: first.partition };
  const offsets = [{ partition, offset: { kafka_offset: Number(first.offset) } }];
  await lab.connect.request("PATCH", `/connectors/${names.connector}/offsets`, { offsets });
}

/** Makes the sink read a batch that it has written once more, together with whatever `meanwhile` produces behind it. */
export async function redeliver(
  pipeline: Pipeline,
  batch: Produced[],
  meanwhile: () => Promise<Produced[]> = () => Promise.resolve([]),
): Promise<Produced[]> {
  const added = await whileStopped(pipeline, async () => {
    await rewindTo(pipeline, batch);
    return meanwhile();
  });
  await pipeline.settle();
  return [...batch, ...added];
}

/** Limits the batches of a stopped connector's next task. */
export function limitPolls(pipeline: Pipeline, records: number): Promise<void> {
  return pipeline.configureConnector({ connector: { "consumer.override.max.poll.records": String(records) } });
}

/** Points the sink at another table, which leads on to the pipeline's own. */
export function insertThrough(pipeline: Pipeline, table: string): Promise<void> {
  const connector = { topic2TableMap: `${pipeline.names.topic}=${table}` };
  return whileStopped(pipeline, () => pipeline.configureConnector({ connector }));
}
