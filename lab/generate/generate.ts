import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { writeConfigFile } from "../harness/config-file";
import { withLab, type Lab } from "../harness/connections";
import type { Outcome } from "../harness/expectation";
import { truncateLogs } from "../harness/log-horizon";
import { Pipeline, type Names, type Produced, type TimeWindow } from "../harness/pipeline";
import { accountingOf, rangesOf, type Fate } from "../harness/truth";
import { labPath, PROJECT_DIR } from "../paths";
import { freePort, LOOPBACK } from "../services/ports";
import { isWholeServer } from "../versions";
import { Enactment, optionsFor } from "./enact";
import { judge, unanswered, type Judgement } from "./judge";
import { observeHistory } from "./observe";
import { ingredientsOf, planOf, type Plan } from "./plan";
import { isObscured, waysFor, type Way } from "./ways";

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

const SEEDS_PER_ROUND = 60;

interface History {
  plan: Plan;
  pipeline: Pipeline;
  window: TimeWindow;
  truth: Fate[];
  /** The consumer passed them over. */
  aborted: Produced[];
}

/** Builds and investigates the seeds' histories in the running lab. Results come in the order in which they end. */
export async function generate(
  seeds: readonly number[],
  parallel: number,
  onResult: (result: HistoryResult) => void = () => undefined,
): Promise<HistoryResult[]> {
  const results: HistoryResult[] = [];
  const keep = (result: HistoryResult): void => {
    results.push(result);
    onResult(result);
  };
  const expires = (seed: number): boolean => planOf(seed).hindrance === "logs-expired";
  for (let first = 0; first < seeds.length; first += SEEDS_PER_ROUND) {
    const round = seeds.slice(first, first + SEEDS_PER_ROUND);
    const queue = round.filter((seed) => !expires(seed));
    const drain = async (): Promise<void> => {
      for (let seed = queue.shift(); seed !== undefined; seed = queue.shift()) keep(await (await build(seed))());
    };
    await Promise.all(Array.from({ length: parallel }, drain));
    // The logs are the whole lab's, so they are emptied only while no other history needs them.
    const built = await Promise.all(round.filter(expires).map(build));
    if (built.length > 0) await withLab(truncateLogs);
    await Promise.all(built.map(async (finish) => finish().then(keep)));
  }
  return results;
}

/** Plays a seed's history, and returns what investigates it. */
async function build(seed: number): Promise<() => Promise<HistoryResult>> {
  const plan = planOf(seed);
  const named = { seed, ingredients: ingredientsOf(plan) };
  const [history, names] = await withLab(async (lab) => {
    const pipeline = new Pipeline(lab, `seed-${seed}`, optionsFor(plan));
    const play = async (): Promise<History> => {
      const { deadLetterTopic: topic } = pipeline.names;
      // A letter keeps a timestamp of 1, and would be past any other retention at once.
      const configEntries = [{ name: "retention.ms", value: "-1" }];
      if (topic !== null)
        await lab.admin.createTopics({ topics: [{ topic, numPartitions: 1, configEntries }], waitForLeaders: false });
      await pipeline.create();
      const enacted = await new Enactment(pipeline, plan).run();
      const truth = await observeHistory(pipeline, plan, enacted);
      return { plan, pipeline, window: enacted.window, truth, aborted: enacted.hiddenAborted };
    };
    return [
      await play().catch((error: unknown) => (error instanceof Error ? error.message : String(error))),
      pipeline.names,
    ] as const;
  });
  return async () => {
    try {
      if (typeof history === "string") return { ...named, records: 0, runs: [], error: history };
      keepTruth(history);
      // Side by side, they share their wait for ClickHouse's next log flush.
      const runs = await Promise.all(waysFor(plan).map((way) => investigate(history, way)));
      if (runs.every(({ misses }) => misses.length === 0)) await withLab((lab) => clearAway(lab, names));
      return { ...named, records: history.truth.length, runs };
    } finally {
      await withLab((lab) => lab.connect.remove(names.connector));
    }
  };
}

/** A thousand tables would slow the servers down. One that shows a miss is kept, to be looked at. */
async function clearAway({ nodes }: Lab, { database, table }: Names): Promise<void> {
  for (const node of nodes) await node.run(`DROP TABLE ${database}.${table}`);
}

function keepTruth({ plan, pipeline: { names }, window, truth }: History): void {
  const file = labPath("generated", names.topic, "truth.json");
  const kept = { window, accounting: accountingOf(truth), ranges: rangesOf(names.topic, truth), plan };
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, JSON.stringify(kept));
}

async function investigate({ plan, pipeline, window, truth, aborted }: History, way: Way): Promise<RunResult> {
  const { lab, names } = pipeline;
  const file = (name: string): string => labPath("generated", names.topic, way.name, name);
  writeConfigFile(
    file("rowtrace.yaml"),
    lab.endpoints,
    { history: names },
    {
      ...way.variant,
      oneNode: !plan.asksCluster && !isWholeServer(),
      ...(plan.hindrance === "logs-denied" && { username: "rowtrace_no_logs" }),
      ...(plan.hindrance === "connect-down" && { connectUrl: `http://${LOOPBACK}:${await freePort()}` }),
    },
  );
  const scope = ["--config", file("rowtrace.yaml"), "--pipeline", "history", "--from", window.from, "--to", window.to];
  const { stdout, stderr } = await rowtrace(["investigate", ...scope, "--json"]);
  fs.writeFileSync(file("result.json"), stdout);
  const paused = plan.steps.some((step) => step.kind === "pending" || (step.kind === "repair" && step.waits));
  const alarms: Outcome[] = [
    ...(isObscured(plan) ? ["cannot-tell" as const] : []),
    ...(paused ? ["stage-failing" as const] : []),
  ];
  // Only the connector's config gives its isolation level, and another topic's insert can name the same offsets.
  const maybeRead = plan.hindrance === "connect-down" && plan.shares === "token-name" ? aborted : [];
  const judgement =
    stdout === ""
      ? unanswered(`no answer: ${stderr.trim().slice(0, 400)}`)
      : judge(names.topic, truth, (fate) => way.mayBeUnknown(plan, fate), JSON.parse(stdout), alarms, maybeRead);
  return { ...judgement, way: way.name, outputFile: file("result.json") };
}

/** Most histories end in an exit code other than 0, so only what was printed counts. */
export function rowtrace(args: string[]): Promise<{ stdout: string; stderr: string }> {
  const env = { ...process.env, ROWTRACE_DATA_DIR: labPath("generated", "store") };
  const options = { cwd: PROJECT_DIR, env, timeout: 180_000, maxBuffer: Infinity };
  return new Promise((resolve) => {
    execFile(process.execPath, ["bin/rowtrace.js", ...args], options, (_, stdout, stderr) => {
      resolve({ stdout, stderr });
    });
  });
}
