import { spawn, type ChildProcessWithoutNullStreams, type SpawnOptionsWithoutStdio } from "node:child_process";
import { once } from "node:events";
import { onTestFinished } from "vitest";
import { waitFor } from "@/lab/wait";

export interface Command {
  process: ChildProcessWithoutNullStreams;
  /** Grows while the command runs. */
  output: { stdout: string; stderr: string };
  exitCode: Promise<number | null>;
}

/** It is killed when the current test ends. */
export function startCommand(program: string, args: string[], options: SpawnOptionsWithoutStdio): Command {
  const child = spawn(program, args, options);
  const output = { stdout: "", stderr: "" };
  child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
  const exitCode = once(child, "close").then(() => child.exitCode);
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await exitCode;
  });
  return { process: child, output, exitCode };
}

/** The address that `serve` or `demo` prints once it answers. */
export function dashboardOf({ process, output }: Command): Promise<string> {
  return waitFor("the dashboard's address", () => {
    if (process.exitCode !== null) throw new Error(`The server ended:\n${output.stderr}`);
    return /^Dashboard: (\S+)\n/m.exec(output.stdout)?.[1];
  });
}
