import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import type { TimeWindow } from "@/lab";
import { PROJECT_DIR } from "@/lab/paths";
import { PIPELINE_ID } from "./config";

export interface Command {
  process: ChildProcessWithoutNullStreams;
  /** Grows while the command runs. */
  output: { stdout: string; stderr: string };
  exitCode: Promise<number | null>;
}

/** The built command line with a config and a data folder of its own, until the current test ends. */
export class Installation {
  readonly #folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-test-"));
  readonly dataDir = path.join(this.#folder, "data");
  readonly #commands: Command[] = [];

  constructor(config: string) {
    fs.writeFileSync(path.join(this.#folder, "rowtrace.yaml"), config);
    onTestFinished(async () => {
      for (const command of this.#commands) command.process.kill("SIGKILL");
      await Promise.all(this.#commands.map(({ exitCode }) => exitCode));
      fs.rmSync(this.#folder, { recursive: true, force: true });
    });
  }

  start(...args: string[]): Command {
    const child = spawn(process.execPath, [path.join(PROJECT_DIR, "bin/rowtrace.js"), ...args], {
      cwd: this.#folder,
      env: { ...process.env, ROWTRACE_DATA_DIR: this.dataDir },
    });
    const output = { stdout: "", stderr: "" };
    child.stdout.setEncoding("utf8").on("data", (text: string) => (output.stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text: string) => (output.stderr += text));
    const command = { process: child, output, exitCode: once(child, "close").then(() => child.exitCode) };
    this.#commands.push(command);
    return command;
  }

  investigate({ from, to }: TimeWindow, ...flags: string[]): Command {
    return this.start("investigate", "--pipeline", PIPELINE_ID, "--from", from, "--to", to, ...flags);
  }
}
