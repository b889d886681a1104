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
  readonly #folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-test-"));
  readonly dataDir = path.join(this.#folder, "data");

  constructor(config: string) {
    fs.writeFileSync(path.join(this.#folder, "rowtrace.yaml"), config);
    // These hooks run last first, so the commands have ended by then.
    onTestFinished(() => {
      fs.rmSync(this.#folder, { recursive: true, force: true });
    });
  }

  start(...args: string[]): Command {
    return startCommand(process.execPath, [path.join(PROJECT_DIR, "bin/rowtrace.js"), ...args], {
      cwd: this.#folder,
      env: { ...process.env, ROWTRACE_DATA_DIR: this.dataDir },
    });
  }

  investigate({ from, to }: TimeWindow, ...flags: string[]): Command {
    return this.start("investigate", "--pipeline", PIPELINE_ID, "--from", from, "--to", to, ...flags);
  }
}
