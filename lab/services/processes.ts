import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { z } from "zod";
import { labPath, PROJECT_DIR, servicePath } from "../paths";
import { succeeds, waitFor } from "../wait";

const recordSchema = z.object({ pid: z.number().int().min(2), identity: z.string() });
const STOP_GRACE_MS = 15_000;

/** When a live process started. A reused id has another start time, so it is never taken for ours. */
export function processIdentity(pid: number): string | undefined {
  if (process.platform !== "linux") {
    const env = { ...process.env, TZ: "UTC", LC_ALL: "C" };
    const started = spawnSync("ps", ["-o", "lstart=", "-p", String(pid)], { encoding: "utf8", env }).stdout.trim();
    return started === "" ? undefined : started;
  }
  try {
    const stat = fs.readFileSync(`/proc/${pid}/stat`, "utf8");
    const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    const bootId = fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim();
    return state === "Z" ? undefined : `${bootId}/${String(fields[18])}`;
  } catch {
    return undefined;
  }
}

export function describeProcess(pid: number): string {
  return JSON.stringify({ pid, identity: processIdentity(pid) });
}

/** The id in a file written from `describeProcess`, if that very process is still alive. */
export function livePid(file: string): number | undefined {
  try {
    const { pid, identity } = recordSchema.parse(JSON.parse(fs.readFileSync(file, "utf8")));
    return processIdentity(pid) === identity ? pid : undefined;
  } catch {
    return undefined;
  }
}

export function servicePid(service: string): number | undefined {
  return livePid(servicePath(service, "process.json"));
}

export function runningServices(): string[] {
  const dir = labPath("services");
  return fs.existsSync(dir) ? fs.readdirSync(dir).filter((service) => servicePid(service) !== undefined) : [];
}

/** Starts a process that outlives this one, and records it for `stopService`. */
export async function startService(
  service: string,
  command: string,
  args: string[],
  env: Record<string, string> = {},
  stdin: number | "ignore" = "ignore",
): Promise<void> {
  fs.mkdirSync(servicePath(service), { recursive: true });
  const log = fs.openSync(servicePath(service, "output.log"), "a");
  const child = spawn(command, args, {
    cwd: PROJECT_DIR,
    detached: true,
    stdio: [stdin, log, log],
    env: { ...process.env, ...env },
  });
  fs.closeSync(log);
  if (child.pid !== undefined) fs.writeFileSync(servicePath(service, "process.json"), describeProcess(child.pid));
  await once(child, "spawn");
  child.unref();
}

/** Waits until `answers` succeeds, and gives up at once, with the end of its log, if the process dies. */
export async function waitUntilServing(
  service: string,
  answers: () => Promise<unknown>,
  signal?: AbortSignal,
): Promise<void> {
  const log = servicePath(service, "output.log");
  const probe = (): Promise<boolean> => {
    if (servicePid(service) !== undefined) return succeeds(answers());
    const tail = fs.readFileSync(log, "utf8").trimEnd().split("\n").slice(-15).join("\n");
    throw new Error(`${service} stopped while starting. The end of ${log}:\n${tail}`);
  };
  await waitFor(`${service} to answer (see ${log})`, probe, { timeoutMs: 180_000, intervalMs: 250, signal });
}

export function signalService(service: string, signal: NodeJS.Signals): void {
  const pid = servicePid(service);
  if (pid === undefined) return;
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (servicePid(service) !== undefined) throw error;
  }
}

export async function killService(service: string): Promise<void> {
  signalService(service, "SIGKILL");
  await waitFor(`${service} to die`, () => servicePid(service) === undefined, { intervalMs: 50 });
}

/** Asks the process to stop, kills it if it does not, and returns when it is gone. */
export async function stopService(service: string, askToStop?: () => void): Promise<void> {
  if (servicePid(service) === undefined) return;
  if (askToStop) askToStop();
  else signalService(service, "SIGTERM");
  const gone = (): boolean => servicePid(service) === undefined;
  if (!(await succeeds(waitFor(service, gone, { timeoutMs: STOP_GRACE_MS, intervalMs: 50 })))) {
    await killService(service);
  }
}
