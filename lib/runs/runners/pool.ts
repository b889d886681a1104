import { fork, type ChildProcess } from "node:child_process";
import type { Investigator } from "@/lib/service/context";
import { formatDuration } from "@/lib/wording/time";
import type { FromRunner, Numbered, ToRunner } from "./child";

export interface PoolOptions {
  /** A script that calls `serveRuns`, and its arguments. */
  script: string;
  args: string[];
  execArgv?: string[];
  /** How long a cancelled run gets to stop its queries, before its process is killed. */
  graceMs: number;
  /** How long a run may go on computing after `limits.runTimeout` has ended its reads. */
  overtimeMs: number;
  /** A start costs about a second, which matters only to checks that come more often than this. */
  idleMs: number;
  /** A process that has grown past this is not kept, since only its end gives all of its memory back. */
  mostKeptBytes: number;
}

const DEFAULTS = { graceMs: 3000, overtimeMs: 600_000, idleMs: 90_000, mostKeptBytes: 256 * 2 ** 20 };

/** A check mostly waits for ClickHouse to flush its logs, and a process for each would take gigabytes. */
const CHECKS_PER_RUNNER = 20;

/** Makes runs apart from the server, a person's in a process of its own, and uses a process again while runs keep coming. */
export class RunnerPool {
  readonly #options: PoolOptions;
  readonly #all = new Set<Runner>();
  readonly #checking = new Set<Runner>();
  readonly #idle: { runner: Runner; timer: NodeJS.Timeout }[] = [];

  constructor(options: Pick<PoolOptions, "script" | "args"> & Partial<PoolOptions>) {
    this.#options = { ...DEFAULTS, ...options };
  }

  readonly investigate: Investigator = async (request, hooks) => {
    hooks.signal.throwIfAborted();
    const hasRoom = (one: Runner): boolean => this.#isWorthKeeping(one) && one.runs < CHECKS_PER_RUNNER;
    const runner = (request.isCheck ? [...this.#checking].find(hasRoom) : null) ?? this.#take();
    if (request.isCheck) this.#checking.add(runner);
    try {
      return await runner.investigate(request, hooks);
    } finally {
      // Checks that end together each see it free.
      if (runner.runs === 0 && (!request.isCheck || this.#checking.delete(runner))) this.#putBack(runner);
    }
  };

  async close(): Promise<void> {
    for (const { timer } of this.#idle.splice(0)) clearTimeout(timer);
    await Promise.all([...this.#all].map((runner) => runner.end()));
  }

  /** The one that was used last, so that those which a burst started run out their idle time. */
  #take(): Runner {
    for (let idle; (idle = this.#idle.pop());) {
      clearTimeout(idle.timer);
      if (idle.runner.isUsable) return idle.runner;
    }
    const runner = new Runner(this.#options);
    this.#all.add(runner);
    void runner.gone.then(() => this.#all.delete(runner));
    return runner;
  }

  #isWorthKeeping({ isUsable, rssBytes }: Runner): boolean {
    return isUsable && rssBytes <= this.#options.mostKeptBytes;
  }

  #putBack(runner: Runner): void {
    if (!this.#isWorthKeeping(runner)) {
      void runner.end();
      return;
    }
    const timer = setTimeout(() => {
      this.#idle.splice(this.#idle.indexOf(idle), 1);
      void runner.end();
    }, this.#options.idleMs);
    const idle = { runner, timer };
    this.#idle.push(idle);
  }
}

/** Otherwise glibc keeps what Kafka's answers took, some 60 MB, long after they are let go. */
const RETURNING_MEMORY = { MALLOC_ARENA_MAX: "1", MALLOC_MMAP_THRESHOLD_: "65536" };
const STDERR_TAIL_LENGTH = 16_384;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const ASK_FOR_LESS = "Investigate a shorter window, or lower `limits.maxRecords`";

function explainDeath({ exitCode, signalCode }: ChildProcess, stderrTail: string): Error {
  if (/out of memory|allocation failed/i.test(stderrTail)) {
    return new Error(
      `The run ran out of memory. ${ASK_FOR_LESS}, or start the server with more, as in NODE_OPTIONS=--max-old-space-size=8192.`,
    );
  }
  if (signalCode === "SIGKILL") {
    return new Error(
      `The run's process was killed, as happens when the machine runs out of memory. ${ASK_FOR_LESS}, or give the machine more.`,
    );
  }
  const how = signalCode ? `on ${signalCode}` : `with exit code ${exitCode ?? "unknown"}`;
  const said = /^.*(Error|failed)\b.*$/m.exec(stderrTail)?.[0].slice(0, 500);
  return new Error(`The run's process ended ${how}. ${said ?? "Run again."}`);
}

/** A child process that makes runs. A thread would not do: some ways to run out of memory end the process. */
class Runner {
  /** Resolves once the process is gone, with what that means for a run that it was making. */
  readonly gone: Promise<Error>;
  /** At the end of its last run. */
  rssBytes = 0;
  readonly #child: ChildProcess;
  readonly #listeners = new Map<number, (message: FromRunner | Error) => void>();
  #lastNumber = 0;
  #ending = false;

  constructor(private readonly options: PoolOptions) {
    const { script, args, execArgv } = options;
    const child = fork(script, args, {
      execArgv,
      env: { ...RETURNING_MEMORY, ...process.env },
      serialization: "advanced",
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    let stderrTail = "";
    this.gone = new Promise<Error>((resolve) => {
      child.on("error", (error) => {
        resolve(new Error(`The run's process could not be started: ${error.message}. Check this user's limits.`));
      });
      child.on("close", () => {
        resolve(explainDeath(child, stderrTail));
      });
    });
    void this.gone.then((error) => {
      this.#ending = true;
      for (const listener of this.#listeners.values()) listener(error);
    });
    child.on("message", (message: Numbered<FromRunner>) => this.#listeners.get(message.number)?.(message));
    // It is missing where the process could not be started.
    child.stderr?.setEncoding("utf8").on("data", (text: string) => {
      stderrTail = (stderrTail + text).slice(-STDERR_TAIL_LENGTH);
    });
    this.#child = child;
  }

  get runs(): number {
    return this.#listeners.size;
  }

  get isUsable(): boolean {
    return !this.#ending && this.#child.connected;
  }

  readonly investigate: Investigator = async ({ memory, ...request }, { signal, onProgress }) => {
    const { graceMs, overtimeMs } = this.options;
    const [timers, number] = [[] as NodeJS.Timeout[], ++this.#lastNumber];
    // Why this side ended the run, which says more than how the process then went.
    let cause: unknown = null;
    const stop = (reason: unknown): void => {
      cause ??= reason;
      this.#send({ number, type: "cancel" });
      // While it computes, it hears nothing.
      timers.push(setTimeout(() => void this.end(), graceMs));
    };
    const cancel = (): void => {
      stop(signal.reason);
    };
    const mostMs = Math.min(request.pipeline.limits.runTimeoutMs + overtimeMs, LONGEST_TIMER_MS);
    const overdue = `The run was stopped after ${formatDuration(mostMs)}, long past \`limits.runTimeout\`. ${ASK_FOR_LESS}.`;
    timers.push(setTimeout(stop, mostMs, new Error(overdue)));
    signal.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.#listeners.set(number, (message) => {
          if (message instanceof Error) reject(message);
          else if (message.type === "progress") onProgress(message.progress);
          else if (message.type === "wants-pages") {
            memory?.pages().then(
              (pages) => {
                this.#send({ number, type: "pages", pages });
              },
              (error: unknown) => {
                if (this.#listeners.has(number)) stop(error);
              },
            );
          } else {
            this.rssBytes = message.rssBytes;
            if (message.type === "finished") resolve(message.snapshot);
            else reject(new Error(message.error));
          }
        });
        this.#send({ number, type: "run", request, memory: memory ? { samples: memory.samples } : null });
      });
    } catch (error) {
      throw cause ?? error;
    } finally {
      this.#listeners.delete(number);
      signal.removeEventListener("abort", cancel);
      for (const timer of timers) clearTimeout(timer);
    }
  };

  /** A runner writes nothing, so a kill loses nothing. */
  async end(): Promise<void> {
    this.#ending = true;
    if (this.#child.pid !== undefined) this.#child.kill("SIGKILL");
    await this.gone;
  }

  #send(message: Numbered<ToRunner>): void {
    // A process that cannot be written to is gone, and `gone` says why.
    if (this.#child.connected) this.#child.send(message, () => undefined);
  }
}
