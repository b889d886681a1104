// @module-tag long
import { expect, test } from "vitest";
import { orders, Pipeline } from "@/lab";
import { succeeds, waitFor } from "@/lab/wait";
import { parseConfig } from "@/lib/config/load";
import { investigate } from "@/lib/investigation/investigate";
import type { Run } from "@/lib/model/run";
import { startRun } from "@/lib/runs/verbs/start";
import type { ServiceContext } from "@/lib/service/context";
import { newRoom } from "@/lib/service/context.fixture";
import { Bench } from "./support/bench";
import { configFor, PIPELINE_ID, type ConfigChanges } from "./support/config";
import { expectKafkaClear } from "./support/kafka-clear";
import { refusingAddress } from "./support/listener";
import { findingsOf } from "./support/run";

const bench = new Bench({ oneNode: true });
const now = (): string => new Date().toISOString();

async function storedRun(ctx: ServiceContext, pipeline: Pipeline, from: string, changes?: ConfigChanges): Promise<Run> {
  const text = configFor(pipeline, { pipeline: { consumer: { group: pipeline.names.group } }, ...changes });
  const config = parseConfig(text, "rowtrace.yaml", {});
  const to = new Date(Date.now() + 1).toISOString();
  const state = await (await startRun({ ...ctx, config }, { pipeline: PIPELINE_ID, from, to })).done;
  if (state.status !== "finished") throw new Error(`The run ended as ${state.status}: ${state.error ?? ""}`);
  return state.run;
}

async function filled(records: number): Promise<Pipeline> {
  const pipeline = new Pipeline(bench.lab, "earlier", { noConnector: true });
  await pipeline.create();
  await pipeline.produce(orders(records));
  return pipeline;
}

test("a topic that was recreated since an earlier run is not taken for a cut log", async () => {
  const ctx = { ...(await newRoom()), investigate };
  const from = now();
  // Spares the wait for ClickHouse's logs where only Kafka matters.
  const kafkaOnly = { clickhouse: { url: `http://${await refusingAddress()}` } };
  const pipeline = await filled(40);
  const { topic } = pipeline.names;
  await storedRun(ctx, pipeline, now(), kafkaOnly);
  // Neither a run on a shorter topic nor one that could not reach Kafka hides the first.
  expectKafkaClear(await storedRun(ctx, await filled(8), now(), kafkaOnly));
  await storedRun(ctx, pipeline, from, { ...kafkaOnly, brokers: [await refusingAddress()] });

  const { admin } = bench.lab;
  await admin.deleteTopics({ topics: [topic] });
  await waitFor(`${topic} to go`, async () => !(await admin.listTopics()).includes(topic));
  const recreated = now();
  await admin.createTopics({ topics: [{ topic, numPartitions: 8, replicationFactor: 1 }], waitForLeaders: false });
  await waitFor(`${topic} to come back`, () => succeeds(admin.fetchTopicOffsets(topic)));

  for (const run of [await storedRun(ctx, pipeline, from), await storedRun(ctx, pipeline, from)]) {
    expect(run.outcome).toBe("cannot-tell");
    expect(findingsOf(run, "kafka").map(({ rule }) => rule)).toEqual([
      "kafka.topic-recreated",
      "kafka.weak-durability",
    ]);
  }
  expectKafkaClear(await storedRun(ctx, pipeline, recreated, kafkaOnly));
});
