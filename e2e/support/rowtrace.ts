import { execFile, spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { stringify } from "yaml";

const BIN = path.resolve(import.meta.dirname, "../../bin/rowtrace.js");

/** An installation of the built product, with a config and a data folder of its own. */
export class Rowtrace {
  readonly folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-e2e-"));
  /** Chosen at the first start, and kept through restarts. */
  url = "";
  /** All that the server has printed, on either stream, through restarts. */
  output = "";
  private server: ChildProcess | null = null;

  constructor(config: object | null) {
    if (config) this.configure(config);
  }

  /** A server that runs takes it up by itself. */
  configure(config: object): void {
    fs.writeFileSync(path.join(this.folder, "rowtrace.yaml"), stringify(config));
  }

  async start(): Promise<void> {
    const server = this.spawn(["serve", "--port", this.url ? new URL(this.url).port : "0"]);
    this.server = server;
    for (const stream of [server.stdout, server.stderr]) stream.on("data", (chunk) => (this.output += String(chunk)));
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
    const exited = once(server, "close");
    server.kill("SIGTERM");
    await exited;
  }

  async command(...args: string[]): Promise<{ exitCode: number | null; stdout: string }> {
    const { exitCode, stdout } = await this.pipe("", ...args);
    return { exitCode, stdout };
  }

  /** A command with this on its standard input. */
  async pipe(input: string, ...args: string[]): Promise<{ exitCode: number | null; stdout: string; stderr: string }> {
    const child = this.spawn(args);
    child.stdin.end(input);
    let stderr = "";
    child.stderr.on("data", (chunk) => (stderr += String(chunk)));
    const [stdout] = await Promise.all([text(child.stdout), once(child, "close")]);
    return { exitCode: child.exitCode, stdout, stderr };
  }

  /** Pastes a command into a shell in its folder, with `rowtrace` installed. */
  async shell(command: string): Promise<void> {
    const script = `rowtrace() { "$NODE" "$BIN" "$@"; }\n${command}`;
    const env = { ...this.env, NODE: process.execPath, BIN };
    await promisify(execFile)("sh", ["-e", "-c", script], { cwd: this.folder, env, timeout: 120_000 });
  }

  async remove(): Promise<void> {
    await this.stop();
    fs.rmSync(this.folder, { recursive: true, force: true });
  }

  private get env() {
    return { ...process.env, ROWTRACE_DATA_DIR: path.join(this.folder, "data") };
  }

  private spawn(args: string[]) {
    const child = spawn(process.execPath, [BIN, ...args], { cwd: this.folder, env: this.env });
    child.stderr.on("data", (chunk: Buffer) => process.stderr.write(chunk));
    return child;
  }
}
