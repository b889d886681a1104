import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { investigateArguments, type InjectedCase, type Injection } from "../inject";
import { labPath, PROJECT_DIR } from "../paths";
import { compare } from "./compare";

export interface CaseResult {
  scenario: string;
  caseName: string;
  /** Empty when the answer was right. */
  differences: string[];
  /** How long the investigation took, and where its output is kept. Absent if the fault could not be injected. */
  run?: { durationMs: number; outputFile: string };
}

const TIMEOUT_MS = 180_000;

/** Runs the command line as a user would, and holds its answer against the truth. */
export async function runCase(injection: Injection, testCase: InjectedCase): Promise<CaseResult> {
  const startedMs = Date.now();
  const { exitCode, stdout, stderr } = await runNode([...investigateArguments(injection, testCase), "--json"]);
  const durationMs = Date.now() - startedMs;

  const outputFile = path.join(path.dirname(testCase.configFile), "result.json");
  const expectedJson = JSON.stringify(
    testCase.expected,
    (_, value: unknown) => (value instanceof RegExp ? String(value) : value),
    2,
  );
  fs.writeFileSync(outputFile, stdout);
  fs.writeFileSync(path.join(path.dirname(outputFile), "stderr.log"), stderr);
  fs.writeFileSync(path.join(path.dirname(outputFile), "expected.json"), expectedJson);

  const output = parseJson(stdout);
  const differences =
    output === undefined || exitCode === undefined
      ? [`no answer (exit code ${exitCode ?? "none: killed or timed out"}): ${stderr.trim().slice(0, 400)}`]
      : [...compare(testCase.expected, exitCode, output), ...((await testCase.audit?.()) ?? [])];
  return { scenario: injection.scenario, caseName: testCase.name, differences, run: { durationMs, outputFile } };
}

function runNode(args: string[]): Promise<{ exitCode: number | undefined; stdout: string; stderr: string }> {
  const env = { ...process.env, ROWTRACE_DATA_DIR: labPath("scenarios", "store") };
  const options = { cwd: PROJECT_DIR, env, timeout: TIMEOUT_MS, maxBuffer: 256 * 1024 * 1024 };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, args, options, (_, stdout, stderr) => {
      resolve({ exitCode: child.killed ? undefined : (child.exitCode ?? undefined), stdout, stderr });
    });
  });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
