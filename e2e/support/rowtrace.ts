import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { text } from "node:stream/consumers";
import { stringify } from "yaml";

const BIN = path.resolve(import.meta.dirname, "../../bin/rowtrace.js");

/** An installation of the built product, with a config and a data folder of its own. */
export class Rowtrace {
  readonly folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-e2e-"));
  /** Chosen at the first start, and kept through restarts. */
  url = "";
  private server: ChildProcess | null = null;

  constructor(config: object | null) {
    if (config) fs.writeFileSync(path.join(this.folder, "rowtrace.yaml"), stringify(config));
  }

  async start(): Promise<void> {
    const server = this.spawn(["serve", "--port", this.url ? new URL(this.url).port : "0"]);
    this.server = server;
    for await (const line of readline.createInterface(server.stdout)) {
      const url = /^Dashboard: (\S+)/.exec(line)?.[1];
      if (url) {
        this.url = url;
        server.stdout.resume();
        return;
      }
    }
    throw new Error("rowtrace serve ended before it was ready.");
  }

  async stop(): Promise<void> {
    const { server } = this;
    if (!server || server.exitCode !== null || server.signalCode !== null) return;
    const exited = once(server, "exit");
    server.kill("SIGTERM");
    await exited;
  }

  async command(...args: string[]): Promise<{ exitCode: number | null; stdout: string }> {
    const child = this.spawn(args);
    const [stdout] = await Promise.all([text(child.stdout), once(child, "exit")]);
    return { exitCode: child.exitCode, stdout };
  }

  async remove(): Promise<void> {
    await this.stop();
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private spawn(args: string[]) {
    return spawn(process.execPath, [BIN, ...args], {
      cwd: this.folder,
      env: { ...process.env, ROWTRACE_DATA_DIR: path.join(this.folder, "data") },
      stdio: ["ignore", "pipe", "inherit"],
    });
  }
}
