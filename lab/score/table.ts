import type { CaseResult } from "./run-case";

/** One line per case, the differences under each miss, and the totals last. */
export function formatResults(results: CaseResult[]): string {
  const width = (column: string[]): number => Math.max(...column.map((cell) => cell.length));
  const scenarioWidth = width(["Scenario", ...results.map(({ scenario }) => scenario)]);
  const caseWidth = width(["Case", ...results.map(({ caseName }) => caseName)]);
  const row = (scenario: string, caseName: string, result: string, time: string): string =>
    [scenario.padEnd(scenarioWidth), caseName.padEnd(caseWidth), result.padEnd(6), time.padStart(7)].join("  ");

  const lines = results.flatMap(({ scenario, caseName, differences, run }) => {
    const time = run ? `${(run.durationMs / 1000).toFixed(1)} s` : "-";
    if (differences.length === 0) return [row(scenario, caseName, "pass", time)];
    const notes = run ? [...differences, `output: ${run.outputFile}`] : differences;
    return [row(scenario, caseName, "FAIL", time), ...notes.map((note) => note.replace(/^/gm, "    "))];
  });
  const failed = results.filter(({ differences }) => differences.length > 0).length;
  const totals = `${results.length - failed} passed, ${failed} failed`;
  return [row("Scenario", "Case", "Result", "Time"), ...lines, "", totals].join("\n");
}
