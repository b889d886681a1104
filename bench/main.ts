import os from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError } from "commander";
import { withLab, type Lab } from "@/lab";
import { RECENT_MS } from "@/lib/pipelines/clickhouse/ledger/collect";
import { againstDiff } from "./against-diff";
import { openEstate } from "./estate";
import { benchLedger } from "./ledger";
import { TRIALS, tryLimit, type Trial } from "./limits";
import { describeFigures, describeTrials, figuresOf, type Sizes } from "./report";
import { trafficOf, type Shape, type Traffic } from "./traffic";

const ROUNDS = 3;
const BATCH_RECORDS = 100;
const BATCHES_PER_DROP = 1000;

const say = (line: string): void => {
  console.error(line);
};

function share(text: string): number {
  const scale = Number(text);
  if (!(scale >= 0.1 && scale <= 1)) throw new InvalidArgumentError("It is a share of the full size, from 0.1 to 1.");
  return scale;
}

function written(lab: Lab, consumer: Shape["consumer"], records: number): Promise<Traffic> {
  const batches = Math.round(records / BATCH_RECORDS);
  const droppedBatches = Math.ceil(batches / BATCHES_PER_DROP);
  say(`Writing ${records.toLocaleString("en")} records, ${consumer === "tokens" ? "with" : "without"} a ledger`);
  return trafficOf(lab, { consumer, partitions: 8, batchRecords: BATCH_RECORDS, batches, droppedBatches });
}

async function untilPast({ window }: Traffic): Promise<void> {
  const leftMs = Date.parse(window.to) + RECENT_MS - Date.now();
  if (leftMs <= 0) return;
  say(`Waiting ${Math.ceil(leftMs / 1000)} s, until the window is a past one`);
  await sleep(leftMs);
}

/** The times of a size that is measured only for its memory need no past window. */
async function measure(lab: Lab, scale: number, purpose: "times" | "memory"): Promise<Sizes> {
  const plain = await written(lab, "plain", Math.round(2_000_000 * scale));
  const logged = await written(lab, "tokens", Math.round(10_000_000 * scale));
  const ledger = await benchLedger({ batches: Math.round(10_000_000 * scale), rounds: ROUNDS, say });
  if (purpose === "times") await untilPast(logged);
  say("Running Rowtrace and the full diff in turn");
  return { identity: await againstDiff(lab, plain, ROUNDS), verdict: await againstDiff(lab, logged, ROUNDS), ledger };
}

async function tryLimits(lab: Lab): Promise<Trial[]> {
  const trials: Trial[] = [];
  for (const [name, shape] of Object.entries(TRIALS)) {
    say(name);
    trials.push(await tryLimit(lab, name, shape));
  }
  return trials;
}

const { json, limits, estate, scale } = new Command("npm run bench --")
  .description("Measures Rowtrace against baselines on the running lab, and fails if an answer is wrong.")
  .option("--json", "print one JSON object")
  .option("--scale <share>", "use this share of the full size", share, 1)
  .option("--limits", "try awkward pipelines in place of the benchmark")
  .option("--estate", "open the home page over 30 and 500 pipelines in place of the benchmark")
  .parse()
  .opts<{ json?: true; limits?: true; estate?: true; scale: number }>();

await withLab(async (lab) => {
  const machine = { cores: os.availableParallelism(), cpu: os.cpus()[0]?.model ?? "", node: process.version };
  if (estate) {
    const [few, many] = [await openEstate(lab, 30), await openEstate(lab, 500)];
    const ratio = Number((many.medianMs / few.medianMs).toFixed(1));
    console.log(JSON.stringify({ few, many, ratio, machine }, null, json ? 0 : 2));
    return;
  }
  if (limits) {
    const trials = await tryLimits(lab);
    console.log(json ? JSON.stringify({ trials, machine }) : describeTrials(trials));
    return;
  }
  // The small size goes first, while the servers' logs are still small too.
  const tenth = await measure(lab, scale / 10, "memory");
  const figures = figuresOf(await measure(lab, scale, "times"), tenth);
  console.log(json ? JSON.stringify({ ...figures, machine }) : describeFigures(figures));
});
