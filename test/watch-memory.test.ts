// @module-tag long
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { batchOfThree, bystanders, order, orders, type Pipeline, type Produced, type TimeWindow } from "@/lab";
import { truncateLogs } from "@/lab/harness/log-horizon";
import { FAULTY_PARTITION } from "@/lab/harness/orders";
import { redeliver } from "@/lab/harness/sink-control";
import { waitFor } from "@/lab/wait";
import { parseConfig } from "@/lib/config/load";
import { investigate } from "@/lib/investigation/investigate";
import { OPERATOR } from "@/lib/model/actor";
import type { Run } from "@/lib/model/run";
import { startRun } from "@/lib/runs/verbs/start";
import { closeContext, type ServiceContext } from "@/lib/service/context";
import { openStore } from "@/lib/store/store";
import { startWatching } from "@/lib/watch/verbs/start-watching";
import { Bench } from "./support/bench";
import { configFor, PIPELINE_ID } from "./support/config";
import { countsOf, evidenceTitled, findingsOf, placesIn, placesOf } from "./support/run";

const bench = new Bench({ oneNode: true });
const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-memory-"));
const NO_IDS = { identity: undefined, eventTime: undefined };
const STORIES = ["quiet", "busy", "rewound", "dropped", "expired"] as const;

interface Watched {
  pipeline: Pipeline;
  window: TimeWindow;
  batch: Produced[];
  ctx: ServiceContext;
}
const watched = new Map<string, Watched>();
const contexts: ServiceContext[] = [];

function of(story: (typeof STORIES)[number]): Watched {
  const found = watched.get(story);
  if (!found) throw new Error(`${story} was not set up.`);
  return found;
}

async function watchUntilNow(ctx: ServiceContext): Promise<void> {
  const now = new Date().toISOString();
  const watching = startWatching(ctx);
  await waitFor("watch to catch up", async () => {
    const standing = await ctx.store.watches.standing(PIPELINE_ID);
    return (standing?.checkedUntil ?? "") > now && standing?.undecidedSince === null;
  }).finally(watching.stop);
}

/** A constraint refuses the batch, so that it can be written once the constraint is gone. */
async function watchedPipeline(story: string): Promise<Pick<Watched, "pipeline" | "ctx">> {
  const pipeline = await bench.pipeline(`memory-${story}`, { connector: { "errors.tolerance": "all" } });
  await bench.lab.clickhouse.run(`ALTER TABLE ${pipeline.qualifiedTable} ADD CONSTRAINT few CHECK quantity < 100`);
  const config = parseConfig(configFor(pipeline, { pipeline: { ...NO_IDS, watch: { every: "1s" } } }), "x.yaml", {});
  const store = await openStore(path.join(folder, story));
  const ctx = { config, store, investigate, actor: OPERATOR, active: new Map() };
  contexts.push(ctx);
  return { pipeline, ctx };
}

async function watchADrop(story: string): Promise<void> {
  const { pipeline, ctx } = await watchedPipeline(story);
  await watchUntilNow(ctx);
  let batch: Produced[] = [];
  const window = await pipeline.window(async () => {
    batch = (await pipeline.deliver([...batchOfThree({ quantity: 500 }), ...bystanders()])).slice(0, 3);
  });
  watched.set(story, { pipeline, window, batch, ctx });
  await pipeline.deliver(orders(16));
  await watchUntilNow(ctx);
}

async function runOf({ ctx, window }: Watched): Promise<Run> {
  const state = await (await startRun(ctx, { pipeline: PIPELINE_ID, ...window })).done;
  if (state.status !== "finished") throw new Error(`The run is ${state.status}: ${state.error ?? ""}`);
  return state.run;
}

beforeAll(async () => {
  await Promise.all(STORIES.map(watchADrop));
  const { clickhouse, admin } = bench.lab;
  const [rewound, expired] = [of("rewound"), of("expired")];
  // All of this happens after the last check, and its traces are in the logs that are then truncated.
  await clickhouse.run(`ALTER TABLE ${rewound.pipeline.qualifiedTable} DROP CONSTRAINT few`);
  const partitions = [0, FAULTY_PARTITION].map((partition) => ({ partition, offset: "-1" }));
  await Promise.all([
    of("busy").pipeline.deliver(orders(24)),
    redeliver(rewound.pipeline, rewound.batch),
    clickhouse.run(`TRUNCATE TABLE ${of("dropped").pipeline.qualifiedTable}`),
    admin.deleteTopicRecords({ topic: expired.pipeline.names.topic, partitions }),
  ]);
  await truncateLogs(bench.lab);
});

afterAll(async () => {
  for (const ctx of contexts) await closeContext(ctx);
  fs.rmSync(folder, { recursive: true, force: true });
});

describe("with the logs truncated and no identity", () => {
  it.each(["quiet", "busy"] as const)("a %s pipeline's loss keeps its offsets and its cause", async (story) => {
    const { pipeline, batch } = of(story);
    if (story === "busy") {
      await pipeline.deliver(orders(8));
      await bench.lab.clickhouse.run(`OPTIMIZE TABLE ${pipeline.qualifiedTable} FINAL`);
    }
    const run = await runOf(of(story));
    expect(countsOf(run)).toEqual({ total: 11, present: 8, lost: 3 });
    expect(placesIn(run, "lost")).toEqual(placesOf(batch));
    expect(JSON.stringify(run.stages)).toContain("VIOLATED_CONSTRAINT");
    expect(findingsOf(run, "insert").map(({ rule }) => rule)).toContain("insert.remembered");
    const [refused] = evidenceTitled(run, "Remembered ledger").rows;
    expect(refused?.slice(0, 4)).toEqual([String(FAULTY_PARTITION), "5", "7", "failed, 0 rows"]);
  });

  it("records that a rewind wrote unseen are not called lost", async () => {
    const { pipeline, batch } = of("rewound");
    const ids = batch.map(({ id }) => id).join();
    expect(
      await bench.lab.clickhouse.rows(`SELECT id FROM ${pipeline.qualifiedTable} WHERE id IN (${ids})`),
    ).toHaveLength(3);
    expect(countsOf(await runOf(of("rewound")))).toEqual({ total: 11, present: 8, unknown: 3 });
  });

  it("rows that were deleted unseen are not called present", async () => {
    expect(countsOf(await runOf(of("dropped")))).toEqual({ total: 11, lost: 3, unknown: 8 });
  });

  it("a loss that Kafka has deleted too is still placed", async () => {
    const run = await runOf(of("expired"));
    expect(placesIn(run, "lost")).toEqual(placesOf(of("expired").batch));
    expect(run.accounting).toMatchObject({ unknown: 0 });
    expect(run.recovery).toMatchObject({ recoverable: 0, unrecoverable: 3 });
  });

  it("a drop that is logged after the truncation takes the remembered rows with it", async () => {
    const { pipeline, ctx, window } = of("quiet");
    await watchUntilNow(ctx);
    await bench.lab.clickhouse.run(
      `ALTER TABLE ${pipeline.qualifiedTable} DROP PARTITION ${window.from.slice(0, 10).replaceAll("-", "")}`,
    );
    expect((await runOf(of("quiet"))).accounting).toMatchObject({ present: 0, lost: 3 });
  });
});

it("watch finds the loss of a record that is stamped in a window which it has already checked", async () => {
  const { pipeline, ctx } = await watchedPipeline("late");
  await pipeline.deliver(orders(8));
  await watchUntilNow(ctx);
  const checkedUntil = Date.parse((await ctx.store.watches.standing(PIPELINE_ID))?.checkedUntil ?? "");
  const late = await pipeline.produce([order(5, { fields: { quantity: 500 } })], () => checkedUntil - 1);
  await pipeline.settle();
  await watchUntilNow(ctx);
  const found = (await ctx.store.watches.history(PIPELINE_ID, 100)).find(({ outcome }) => outcome === "rows-missing");
  const state = await ctx.store.runs.state(found?.runId ?? "");
  expect(state?.status === "finished" && placesIn(state.run, "lost")).toEqual(placesOf(late));
});
