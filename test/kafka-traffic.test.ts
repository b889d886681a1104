// @module-tag long
import { expect, test } from "vitest";
import { order, Pipeline } from "@/lab";
import type { Run } from "@/lib/model/run";
import { Bench } from "./support/bench";
import { expectKafkaClear } from "./support/kafka-clear";
import { evidenceTitled, findingsOf, runOn } from "./support/run";

const TICK_MS = 10_000;
const TICKS = 120;
const ALL = [0, 1, 2, 3, 4, 5, 6, 7];

const bench = new Bench({ oneNode: true });

/** Twenty minutes of traffic, stamped in the past. The window is the second half, from tick 60. */
async function runOver(partitionsAt: (tick: number) => number[]): Promise<Run> {
  const pipeline = new Pipeline(bench.lab, "traffic", { noConnector: true });
  await pipeline.create();
  const startMs = Date.now() - (TICKS + 1) * TICK_MS;
  const at = (tick: number): number => startMs + tick * TICK_MS;
  const sent = Array.from({ length: TICKS }, (_, tick) =>
    partitionsAt(tick).map((partition) => ({ tick, partition })),
  ).flat();
  await pipeline.produce(
    sent.map(({ partition }) => order(partition)),
    (index) => at(sent[index]?.tick ?? 0),
  );
  const window = { from: new Date(at(TICKS / 2)).toISOString(), to: new Date(at(TICKS)).toISOString() };
  return runOn({ pipeline, window }, { pipeline: { consumer: { group: pipeline.names.group } } });
}

const quietIn = (run: Run): number[] => run.offsetMap.flatMap(({ partition, quiet }) => (quiet ? [partition] : []));
const without = (...quiet: number[]): number[] => ALL.filter((partition) => !quiet.includes(partition));
const stickyAt = (run: number): number => (run * run * 5 + run * 3 + (run >> 1)) % 8;

test.concurrent.for<[string, (tick: number) => number[], number[]]>([
  ["stop in the window", (tick) => (tick < 85 ? ALL : without(1, 6)), [1, 6]],
  ["stop before the window", (tick) => (tick < 50 ? ALL : without(3)), [3]],
  ["stop and come back", (tick) => (tick < 70 || tick > 105 ? ALL : without(4)), [4]],
])("partitions that %s stand out", async ([, traffic, quiet], { expect }) => {
  const run = await runOver(traffic);
  expect(findingsOf(run, "kafka").map(({ rule }) => rule)).toEqual(["kafka.went-quiet", "kafka.weak-durability"]);
  expect(quietIn(run)).toEqual(quiet);
});

test.concurrent.for<[string, (tick: number) => number[]]>([
  ["skewed keys", (tick) => [0, 0, 0, 0, 1, 2, 3, 4, ...(tick % 37 === 0 ? [5] : [])]],
  ["a key that comes in one burst", (tick) => [...without(5), ...(tick > 62 && tick < 70 ? [5, 5, 5, 5, 5, 5] : [])]],
  ["a sticky partitioner", (tick) => Array<number>(10).fill(stickyAt(Math.floor(tick / 7)))],
  [
    "three sticky producers",
    (tick) => [11, 17, 29].flatMap((span) => Array<number>(4).fill(stickyAt(span + Math.floor(tick / span)))),
  ],
  ["low traffic", (tick) => (tick % 9 === 0 ? [tick % 8] : [])],
  ["a topic that falls idle", (tick) => (tick < 80 ? ALL : [])],
  ["an idle topic", (tick) => (tick < 20 ? ALL : [])],
])("%s is no alarm", async ([, traffic]) => {
  const run = await runOver(traffic);
  expectKafkaClear(run);
  expect(quietIn(run)).toEqual([]);
});

test("the evidence counts each partition before the window and in it", async () => {
  const { rows } = evidenceTitled(await runOver((tick) => (tick < 85 ? [0, 1] : [0])), "Traffic per partition");
  expect(rows.slice(0, 3).map((row) => row.slice(0, 4).join())).toEqual(["0,60,60,0", "1,60,25,0", "2,0,0,0"]);
});
