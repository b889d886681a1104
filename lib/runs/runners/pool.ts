import type { Investigator } from "@/lib/service/context";
import { Runner, type RunnerOptions } from "./runner";

export interface PoolOptions extends RunnerOptions {
  /** A start costs about a second, which matters only to checks that come more often than this. */
  idleMs: number;
  /** A process that has grown past this is not kept, since only its end gives all of its memory back. */
  mostKeptBytes: number;
}

const DEFAULTS = { graceMs: 3000, overtimeMs: 600_000, idleMs: 90_000, mostKeptBytes: 256 * 2 ** 20 };

/** Makes each run in a process apart from the server's, and uses a process again while runs keep coming. */
export class RunnerPool {
  readonly #options: PoolOptions;
  readonly #all = new Set<Runner>();
  readonly #idle: { runner: Runner; timer: NodeJS.Timeout }[] = [];

  constructor(options: Pick<PoolOptions, "script" | "args"> & Partial<PoolOptions>) {
    this.#options = { ...DEFAULTS, ...options };
  }

  readonly investigate: Investigator = async (request, hooks) => {
    hooks.signal.throwIfAborted();
    const runner = this.#take();
    try {
      return await runner.investigate(request, hooks);
    } finally {
      this.#putBack(runner);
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

  #putBack(runner: Runner): void {
    if (!runner.isUsable || runner.rssBytes > this.#options.mostKeptBytes) {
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
