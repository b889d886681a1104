import { AsyncLocalStorage } from "node:async_hooks";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const inRoot = (...segments) => path.join(ROOT, ...segments);

const KILL_AFTER_MS = 15_000;
const stopping = new AbortController();
const logFile = new AsyncLocalStorage();

/** Sends what `work` announces, and the output of the commands that it runs, to an open file. */
export const writingTo = (descriptor, work) => logFile.run(descriptor, work);

/** A failure whose message says it all, so it is printed without a stack. */
export class StepError extends Error {
  constructor(message, exitCode = 1) {
    super(message);
    this.exitCode = exitCode;
  }
}

/** Progress goes to standard error, which leaves standard output to the command that a script wraps. */
export function announce(step) {
  const log = logFile.getStore();
  if (log === undefined) console.error(`\n==> ${step}`);
  else fs.writeSync(log, `\n==> ${step}\n`);
}

export function succeeds(command, args) {
  return spawnSync(command, args, { cwd: ROOT, stdio: "ignore" }).status === 0;
}

/** Runs a script's work. A signal stops the command under way and unwinds the work, so its `finally` blocks run. */
export async function main(work) {
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stopping.abort());
  // Once the terminal is gone a write fails, and that must not cut the clean-up short.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => stopping.abort());
  if (process.env.npm_lifecycle_event) {
    // npm passes SIGTERM only to the shell between us, which may die without passing it on.
    const parent = process.ppid;
    setInterval(() => process.ppid !== parent && stopping.abort(), 250).unref();
  }
  try {
    await work();
  } catch (error) {
    if (stopping.signal.aborted) {
      process.exitCode = 130;
    } else {
      if (error.message !== "") console.error(error instanceof StepError ? `\n${error.message}` : error);
      process.exitCode = error instanceof StepError ? error.exitCode : 1;
    }
  }
}

/**
 * Runs a command to its end, and returns its standard output if `capture` is set.
 *
 * - `accept`: the exit codes that are no failure.
 * - `speaksForItself`: a failure passes on the exit code and adds no message.
 * - `cleanUp`: runs even after a signal, and no signal stops it.
 * - `foreground`: shares our process group and standard input. Any other command gets a group of its own, so that
 *   stopping it stops its children too.
 */
export async function run(command, args, options = {}) {
  const { env = {}, cwd = ROOT, capture, accept = [0], speaksForItself, cleanUp, foreground } = options;
  if (!cleanUp) stopping.signal.throwIfAborted();
  const out = logFile.getStore() ?? "inherit";
  const child = spawn(command, args, {
    cwd,
    env: { ...process.env, NEXT_TELEMETRY_DISABLED: "1", ...env },
    stdio: [foreground ? "inherit" : "ignore", capture ? "pipe" : (options.stdout ?? out), out],
    detached: !foreground,
  });
  const output = [];
  child.stdout?.on("data", (chunk) => output.push(chunk));

  let killTimer;
  const stop = () => {
    const target = foreground ? child.pid : -child.pid;
    signalIfAlive(target, "SIGINT");
    killTimer = setTimeout(() => signalIfAlive(target, "SIGKILL"), KILL_AFTER_MS);
  };
  if (!cleanUp) stopping.signal.addEventListener("abort", stop);
  try {
    const [code, signal] = await once(child, "close").catch((error) => {
      throw new StepError(
        `Cannot run ${command}: ${error.code === "ENOENT" ? "it is not on the PATH" : error.message}.`,
      );
    });
    if (!cleanUp) stopping.signal.throwIfAborted();
    if (accept.includes(code)) return Buffer.concat(output).toString("utf8");
    const line = [path.basename(command), ...args].join(" ").replaceAll(ROOT, "");
    throw new StepError(speaksForItself ? "" : `Failed (${signal ?? `exit code ${code}`}): ${line}`, code || 1);
  } finally {
    stopping.signal.removeEventListener("abort", stop);
    clearTimeout(killTimer);
  }
}

function signalIfAlive(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch (error) {
    if (error.code !== "ESRCH") throw error;
  }
}

export const runTool = (name, args, options) => run(inRoot("node_modules", ".bin", name), args, options);
export const runRowtrace = (args, options) => run(process.execPath, [inRoot("bin", "rowtrace.js"), ...args], options);
export const runLab = (args, options) => run(process.execPath, ["--import", "tsx", "lab/main.ts", ...args], options);
