import type { AnyScenario } from "../harness/scenario";
import { inject, type Injection } from "../inject";
import type { Progress } from "../lifecycle";
import { runCase, type CaseResult } from "./run-case";

/** An injection mostly waits for commits, so a few fit side by side even on two cores. */
const CONCURRENCY = 4;

/** Scores the scenarios in the running lab. Results come in the order given. `levels` are values of `readonly`. */
export async function score(
  scenarios: readonly AnyScenario[],
  levels: string[],
  progress: Progress = () => undefined,
): Promise<CaseResult[]> {
  const results = new Map<AnyScenario, CaseResult[]>();
  const drain = async (queue: AnyScenario[]): Promise<void> => {
    for (let scenario = queue.shift(); scenario; scenario = queue.shift()) {
      results.set(scenario, await scoreOne(scenario, levels, progress));
    }
  };
  const scoreTogether = async (group: AnyScenario[]): Promise<void> => {
    const shared = group.filter(({ exclusive }) => !exclusive);
    await Promise.all(Array.from({ length: CONCURRENCY }, () => drain(shared)));
    await drain(group.filter(({ exclusive }) => exclusive));
  };
  const needing = (name?: string): AnyScenario[] => scenarios.filter(({ needs }) => needs?.name === name);
  await scoreTogether(needing());
  // Each of these groups damages only servers of its own.
  const extras = new Set(scenarios.flatMap(({ needs }) => needs?.name ?? []));
  await Promise.all([...extras].map((name) => scoreTogether(needing(name))));
  return scenarios.flatMap((scenario) => results.get(scenario) ?? []);
}

async function scoreOne(scenario: AnyScenario, levels: string[], progress: Progress): Promise<CaseResult[]> {
  const startedMs = Date.now();
  let injection: Injection;
  try {
    injection = await inject(scenario, { readonlyLevels: levels });
  } catch (error) {
    const differences = [`the lab could not inject it: ${error instanceof Error ? error.message : String(error)}`];
    return [{ scenario: scenario.name, caseName: "-", differences }];
  }
  progress(`Injected ${scenario.name} in ${((Date.now() - startedMs) / 1000).toFixed(1)} s`);
  try {
    const results: CaseResult[] = [];
    for (const testCase of injection.cases) results.push(await runCase(injection, testCase));
    return results;
  } finally {
    await injection.cleanup();
  }
}
