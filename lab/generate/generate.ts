import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { writeConfigFile } from "../harness/config-file";
import { withLab } from "../harness/connections";
import { Pipeline, type TimeWindow } from "../harness/pipeline";
import { accountingOf, rangesOf, type Fate } from "../harness/truth";
import { labPath, PROJECT_DIR } from "../paths";
import { isWholeServer } from "../versions";
import { Enactment, optionsFor } from "./enact";
import { judge, unanswered, type Judgement } from "./judge";
import { observeHistory } from "./observe";
import { ingredientsOf, planOf, type Plan } from "./plan";
import { WAYS, type Way } from "./ways";

export interface RunResult extends Judgement {
  way: string;
  outputFile: string;
}

export interface HistoryResult {
  seed: number;
  ingredients: string[];
  /** In the window. */
  records: number;
  runs: RunResult[];
  /** Why the lab could not build the history, or could not confirm it. */
  error?: string;
}

interface History {
  plan: Plan;
  pipeline: Pipeline;
  window: TimeWindow;
  truth: Fate[];
}

/** Builds and investigates the seeds' histories in the running lab. Results come in the order in which they end. */
export async function generate(
  seeds: readonly number[],
  parallel: number,
  onResult: (result: HistoryResult) => void = () => undefined,
): Promise<HistoryResult[]> {
  const queue = [...seeds];
  const results: HistoryResult[] = [];
  const drain = async (): Promise<void> => {
    for (let seed = queue.shift(); seed !== undefined; seed = queue.shift()) {
      const result = await runSeed(seed);
      results.push(result);
      onResult(result);
    }
  };
  await Promise.all(Array.from({ length: Math.min(parallel, seeds.length) }, drain));
  return results;
}

async function runSeed(seed: number): Promise<HistoryResult> {
  const plan = planOf(seed);
  const named = { seed, ingredients: ingredientsOf(plan) };
  try {
    return await withLab(async (lab) => {
      const pipeline = new Pipeline(lab, `seed-${seed}`, optionsFor(plan));
      try {
        await pipeline.create();
        const enacted = await new Enactment(pipeline, plan).run();
        const history = {
          plan,
          pipeline,
          window: enacted.window,
          truth: await observeHistory(pipeline, plan, enacted),
        };
        keepTruth(history);
        // Side by side, the three share their wait for ClickHouse's next log flush.
        const runs = await Promise.all(WAYS.map((way) => investigate(history, way)));
        return { ...named, records: history.truth.length, runs };
      } finally {
        await lab.connect.remove(pipeline.names.connector);
      }
    });
  } catch (error) {
    return { ...named, records: 0, runs: [], error: error instanceof Error ? error.message : String(error) };
  }
}

function keepTruth({ plan, pipeline: { names }, window, truth }: History): void {
  const file = labPath("generated", names.topic, "truth.json");
  const kept = { window, accounting: accountingOf(truth), ranges: rangesOf(names.topic, truth), plan };
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(kept));
}

async function investigate({ plan, pipeline: { lab, names }, window, truth }: History, way: Way): Promise<RunResult> {
  const file = (name: string): string => labPath("generated", names.topic, way.name, name);
  writeConfigFile(
    file("rowtrace.yaml"),
    lab.endpoints,
    { history: names },
    { ...way.variant, oneNode: !plan.asksCluster && !isWholeServer() },
  );
  const scope = ["--config", file("rowtrace.yaml"), "--pipeline", "history", "--from", window.from, "--to", window.to];
  const { stdout, stderr } = await rowtrace(["investigate", ...scope, "--json"]);
  fs.writeFileSync(file("result.json"), stdout);
  const judgement =
    stdout === ""
      ? unanswered(`no answer: ${stderr.trim().slice(0, 400)}`)
      : judge(names.topic, truth, (fate) => way.mayBeUnknown(plan, fate), JSON.parse(stdout));
  return { ...judgement, way: way.name, outputFile: file("result.json") };
}

/** Most histories end in an exit code other than 0, so only what was printed counts. */
function rowtrace(args: string[]): Promise<{ stdout: string; stderr: string }> {
  const env = { ...process.env, ROWTRACE_DATA_DIR: labPath("generated", "store") };
  const options = { cwd: PROJECT_DIR, env, timeout: 180_000, maxBuffer: Infinity };
  return new Promise((resolve) => {
    execFile(process.execPath, ["bin/rowtrace.js", ...args], options, (_, stdout, stderr) => {
      resolve({ stdout, stderr });
    });
  });
}
