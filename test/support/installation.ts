import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { onTestFinished } from "vitest";
import type { TimeWindow } from "@/lab";
import { PROJECT_DIR } from "@/lab/paths";
import { type Command, startCommand } from "./command";
import { PIPELINE_ID } from "./config";

export type { Command };

/** The built command line with a config and a data folder of its own, until the current test ends. */
export class Installation {
  readonly folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-test-"));
  readonly dataDir = path.join(this.folder, "data");

  /** With null there is no config yet. */
  constructor(
    config: string | null,
    private readonly env: Record<string, string> = {},
  ) {
    if (config !== null) fs.writeFileSync(path.join(this.folder, "rowtrace.yaml"), config);
    // These hooks run last first, so the commands have ended by then.
    onTestFinished(() => {
      fs.rmSync(this.folder, { recursive: true, force: true });
    });
  }

  start(...args: string[]): Command {
    return startCommand(process.execPath, [path.join(PROJECT_DIR, "bin/rowtrace.js"), ...args], {
      cwd: this.folder,
      env: { ...process.env, ROWTRACE_DATA_DIR: this.dataDir, ...this.env },
    });
  }

  async run(...args: string[]): Promise<Command["output"] & { exitCode: number | null }> {
    const command = this.start(...args);
    return { exitCode: await command.exitCode, ...command.output };
  }

  investigate({ from, to }: TimeWindow, ...flags: string[]): Command {
    return this.start("investigate", "--pipeline", PIPELINE_ID, "--from", from, "--to", to, ...flags);
  }
}
