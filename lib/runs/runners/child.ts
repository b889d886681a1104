import type { LedgerPage, Sample } from "@/lib/model/facts/memory";
import type { RunRequest, RunResult } from "@/lib/model/request";
import type { Progress } from "@/lib/model/run-state";
import type { Investigator } from "@/lib/service/context";

/** A request less its functions, which cannot leave a process. Messages stand in for them. */
export interface RunMessage {
  type: "run";
  request: Omit<RunRequest, "memory">;
  memory: { sample: Sample | null } | null;
}

export type ToRunner = RunMessage | { type: "cancel" } | { type: "pages"; pages: LedgerPage[] };

export type Ending = { type: "finished"; snapshot: RunResult } | { type: "failed"; error: string };

export type FromRunner =
  { type: "progress"; progress: Progress } | { type: "wants-pages" } | (Ending & { rssBytes: number });

function tell(message: FromRunner): void {
  // It fails only once the server is gone, and then nobody is left to tell.
  process.send?.(message, undefined, undefined, () => undefined);
}

class Job {
  readonly cancel = new AbortController();
  readonly #waiting: ((pages: LedgerPage[]) => void)[] = [];
  readonly done: Promise<void>;

  constructor(investigate: Investigator, message: RunMessage) {
    this.done = this.#carryOut(investigate, message).then((ending) => {
      tell({ ...ending, rssBytes: process.memoryUsage.rss() });
    });
  }

  take(pages: LedgerPage[]): void {
    this.#waiting.shift()?.(pages);
  }

  async #carryOut(investigate: Investigator, message: RunMessage): Promise<Ending> {
    const request: RunRequest = { ...message.request };
    if (message.memory) request.memory = { ...message.memory, pages: () => this.#pages() };
    try {
      const snapshot = await investigate(request, {
        signal: this.cancel.signal,
        onProgress: (progress) => {
          tell({ type: "progress", progress });
        },
      });
      return { type: "finished", snapshot };
    } catch (error) {
      return { type: "failed", error: error instanceof Error ? error.message : String(error) };
    }
  }

  #pages(): Promise<LedgerPage[]> {
    const { signal } = this.cancel;
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      signal.addEventListener("abort", () => {
        reject(signal.reason as Error);
      });
      this.#waiting.push(resolve);
      tell({ type: "wants-pages" });
    });
  }
}

/** A runner's whole life: one run at a time for the process that started it, until that lets go or dies. */
export async function serveRuns(investigate: Investigator): Promise<void> {
  // Ctrl-C and systemd signal the whole group. The server must end its runs itself, to store why they ended.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => undefined);
  let job = null as Job | null;
  process.on("message", (message: ToRunner) => {
    if (message.type === "run") job = new Job(investigate, message);
    else if (message.type === "pages") job?.take(message.pages);
    else job?.cancel.abort();
  });
  if (process.connected) await new Promise((gone) => process.once("disconnect", gone));
  // This stops its queries on their servers.
  job?.cancel.abort();
  await job?.done;
}
