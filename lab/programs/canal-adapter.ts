import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { LAB_SOURCE_DIR, servicePath } from "../paths";
import { freePort, LOOPBACK } from "../services/ports";
import { servicePid, startService, stopService, waitUntilServing } from "../services/processes";
import type { AdapterOptions, AdapterSettings } from "./canal-settings";

type Wiring = Pick<
  AdapterSettings,
  "brokers" | "topic" | "group" | "searchUrl" | "searchLogin" | "index" | "database" | "table"
>;

/** The stand-in for canal-adapter, in a process of its own. A restart keeps its address and log, and empties its bulk. */
export class CanalAdapter {
  readonly logFile: string;
  private readonly service: string;
  private port: number | undefined;

  constructor(private readonly wiring: Wiring) {
    this.service = `adapter-${wiring.topic}`;
    this.logFile = servicePath(this.service, "adapter.log");
  }

  get url(): string {
    assert.ok(this.port, "The adapter was never started.");
    return `http://${LOOPBACK}:${this.port}`;
  }

  get running(): boolean {
    return servicePid(this.service) !== undefined;
  }

  async start(options: AdapterOptions = {}): Promise<void> {
    this.port ??= await freePort();
    const settings = JSON.stringify({ ...this.wiring, ...options, port: this.port, logFile: this.logFile });
    const main = path.join(LAB_SOURCE_DIR, "programs", "canal-adapter-main.ts");
    await startService(this.service, process.execPath, ["--import", "tsx", main, settings]);
    await waitUntilServing(this.service, () => this.call("GET", "/destinations"));
  }

  async turn(status: "on" | "off"): Promise<void> {
    await this.call("PUT", `/syncSwitch/${this.wiring.topic}/${status}`);
  }

  /** Every request that its REST interface has had, as "METHOD /path". */
  requests(): string[] {
    return fs.readFileSync(servicePath(this.service, "output.log"), "utf8").match(/^[A-Z]+ \/.*$/gm) ?? [];
  }

  stop(): Promise<void> {
    return stopService(this.service);
  }

  private async call(method: string, route: string): Promise<void> {
    const response = await fetch(this.url + route, { method, signal: AbortSignal.timeout(20_000) });
    assert.equal(response.status, 200, await response.text());
  }
}
