import type { HistoryResult, RunResult } from "./generate";

const MISSES_SHOWN = 8;

export function passed({ error, runs }: HistoryResult): boolean {
  return error === undefined && runs.every(({ misses }) => misses.length === 0);
}

function gradeOf({ misses, exact, unknown, falseGreen, falseLoss }: RunResult): string {
  if (misses.length === 0) return exact ? "exact" : `${unknown} unknown`;
  return ["MISS", ...(falseGreen ? ["FALSE GREEN"] : []), ...(falseLoss ? ["FALSE LOSS"] : [])].join(" ");
}

function explain({ way, misses, outputFile }: RunResult): string[] {
  if (misses.length === 0) return [];
  const more = misses.length > MISSES_SHOWN ? [`and ${misses.length - MISSES_SHOWN} more`] : [];
  return [...misses.slice(0, MISSES_SHOWN), ...more, outputFile].map((line) => `    ${way}: ${line}`);
}

export function formatHistory(result: HistoryResult): string {
  const { seed, records, ingredients, runs, error } = result;
  const grades = runs.map((run) => `${run.way} ${gradeOf(run)}`).join(", ");
  return [
    `${passed(result) ? "pass" : "FAIL"}  seed ${seed}: ${records} records; ${grades || "not investigated"} [${ingredients.join(" ")}]`,
    ...(error === undefined ? [] : [`    the lab could not build it: ${error}`]),
    ...runs.flatMap(explain),
  ].join("\n");
}

export function formatTotals(results: HistoryResult[], durationMs: number): string {
  const runs = results.flatMap((result) => result.runs);
  const count = (test: (run: RunResult) => boolean): number => runs.filter(test).length;
  const failed = results.filter((result) => !passed(result)).map(({ seed }) => seed);
  const totals = {
    Histories: results.length,
    Runs: runs.length,
    Records: results.reduce((sum, { records }) => sum + records, 0),
    Exact: count(({ exact }) => exact),
    "Partly unknown": count(({ exact, misses }) => !exact && misses.length === 0),
    "Unknown records": runs.reduce((sum, { unknown }) => sum + unknown, 0),
    Missed: count(({ misses }) => misses.length > 0),
    "FALSE GREENS": count(({ falseGreen }) => falseGreen),
    "FALSE LOSSES": count(({ falseLoss }) => falseLoss),
    Seconds: Math.round(durationMs / 1000),
  };
  return [
    ...Object.entries(totals).map(([label, value]) => `${label.padEnd(16)}${value}`),
    ...(failed.length > 0 ? [`Run again with --seeds ${failed.sort((a, b) => a - b).join()}`] : []),
    `${results.length - failed.length} passed, ${failed.length} failed`,
  ].join("\n");
}
