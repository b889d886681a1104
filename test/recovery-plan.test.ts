// @module-tag long
import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test } from "vitest";
import { batchOfThree, bystanders, order, orders, UNPARSABLE } from "@/lab";
import { readTopic } from "@/lab/clients/kafka";
import { waitFor } from "@/lab/wait";
import type { Plan, PlanStep } from "@/lib/model/plan";
import type { Run } from "@/lib/model/run";
import { Bench, type Incident } from "./support/bench";
import { countsOf, placesOf, runOn } from "./support/run";

const bench = new Bench({ oneNode: true });

function planIn(run: Run): Plan {
  if (!run.plan) throw new Error(`The run has no plan: ${run.verdict.headline}`);
  return run.plan;
}

function scratchFolder(): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-plan-"));
  onTestFinished(() => {
    fs.rmSync(folder, { recursive: true });
  });
  return folder;
}

async function carryOut(plan: Plan, kind: PlanStep["kind"], cwd: string): Promise<void> {
  const command = plan.steps.find((step) => step.kind === kind)?.command;
  if (!command) throw new Error(`The plan has no ${kind} command.`);
  await promisify(execFile)("sh", ["-e", "-c", command], { cwd, timeout: 60_000 });
}

function mendFiles(folder: string): void {
  for (const file of fs.readdirSync(folder).map((name) => path.join(folder, name))) {
    fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace('"2 boxes"', "2"));
  }
}

async function consumed({ pipeline }: Incident): Promise<void> {
  await waitFor("the replay to be committed", async () => {
    const ends = await bench.lab.admin.fetchTopicOffsets(pipeline.names.topic);
    const committed = await pipeline.committedOffsets();
    return ends.every(({ partition, high }) => committed.get(partition) === BigInt(high));
  });
}

async function rowsOf({ pipeline, batch }: Incident): Promise<string[]> {
  const sql = `SELECT id FROM ${pipeline.qualifiedTable} WHERE id IN (${batch.map(({ id }) => id).join()}) ORDER BY id`;
  return ((await bench.lab.nodes[0]?.rows<{ id: string }>(sql)) ?? []).map(({ id }) => id);
}

describe.each([
  ["dropped", {}, "lost"],
  ["dead-lettered", { deadLetters: true }, "deadLettered"],
] as const)("a batch that was %s", (label, options, bucket) => {
  test("comes back whole, and once, through the plan's own commands", async () => {
    const incident = await bench.refusedBatch(label, options);
    const { batch } = incident;
    const plan = planIn(await runOn(incident));
    expect(plan.records.map(({ id }) => id)).toEqual(batch.map(({ id }) => id));
    expect(plan.ranges).toMatchObject([{ partition: 2, firstOffset: "5", lastOffset: "7", bucket, source: "topic" }]);
    expect(plan.suspects).toMatchObject([{ offset: "6", column: "quantity", certainty: "inferred" }]);
    expect(plan.steps.find(({ kind }) => kind === "mend")?.detail).toContain("line 2 of");

    const folder = scratchFolder();
    await carryOut(plan, "save", folder);
    mendFiles(folder);
    await carryOut(plan, "replay", folder);
    await expect(carryOut(plan, "replay", folder)).rejects.toThrow(/No such file/);
    await consumed(incident);

    expect(await rowsOf(incident)).toEqual(batch.map(({ id }) => id));
    const again = await runOn(incident);
    expect([again.outcome, countsOf(again)]).toEqual(["all-accounted-for", { total: 11, present: 11 }]);
    expect(again.plan?.steps ?? []).toEqual([]);
    const withReplay = await runOn({ ...incident, window: { ...incident.window, to: new Date().toISOString() } });
    expect(withReplay.accounting).toMatchObject({ lost: 0, deadLettered: 0, unknown: 0, duplicates: 0 });
    expect(withReplay.outcome).toBe("all-accounted-for");
  });
});

test("keys with tabs and line breaks survive a replay, and a tombstone between records is left out", async () => {
  const pipeline = await bench.pipeline("awkward-replay", { connector: { "errors.tolerance": "all" } });
  const sent = [order(2, { key: "a\tb\nc" }), order(2, { fields: null }), order(2, { fields: UNPARSABLE })];
  const window = await pipeline.window(async () => {
    await pipeline.deliver([...sent, ...bystanders()]);
  });
  const batch = pipeline.produced.filter(({ id, fields }) => fields !== null && sent.some((one) => one.id === id));
  const incident = { pipeline, window, batch };
  const plan = planIn(await runOn(incident));
  expect(plan.records.map(({ partition, offset }) => `${String(partition)}:${String(offset)}`)).toEqual(
    placesOf(batch),
  );

  const folder = scratchFolder();
  await carryOut(plan, "save", folder);
  mendFiles(folder);
  await carryOut(plan, "replay", folder);
  await consumed(incident);

  expect(await rowsOf(incident)).toEqual(batch.map(({ id }) => id));
  const all = await readTopic(bench.lab.kafka, bench.lab.admin, pipeline.names.topic);
  const replayed = all.filter(({ timestamp }) => Number(timestamp) >= Date.parse(window.to));
  expect(replayed.map(({ key }) => String(key))).toEqual(["a\tb\nc", batch[1]?.id]);
});

test("says whether it is still happening", async () => {
  const incident = await bench.refusedBatch("ongoing");
  await incident.pipeline.deliver(orders(8));
  const quiet = planIn(await runOn(incident)).ongoing;
  expect(`${quiet.answer}: ${quiet.detail}`).toMatch(/^no: .*would still drop/);

  await incident.pipeline.deliver(batchOfThree(UNPARSABLE));
  const { answer, detail } = planIn(await runOn(incident)).ongoing;
  expect([answer, detail.split(",")[0]]).toEqual(["yes", "At least 1 more batch failed after the window"]);
});
