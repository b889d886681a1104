import type { LedgerPage } from "@/lib/model/facts/memory";
import type { RunRequest } from "@/lib/model/request";
import type { Investigator } from "@/lib/service/context";
import type { Ending, FromRunner, Order, ToRunner } from "./messages";

function tell(message: FromRunner): void {
  // It fails only once the server is gone, and then nobody is left to tell.
  process.send?.(message, undefined, undefined, () => undefined);
}

class Job {
  readonly cancel = new AbortController();
  readonly #waiting: ((pages: LedgerPage[]) => void)[] = [];
  readonly done: Promise<void>;

  constructor(investigate: Investigator, order: Order) {
    this.done = this.#carryOut(investigate, order).then((ending) => {
      tell({ ...ending, rssBytes: process.memoryUsage.rss() });
    });
  }

  take(pages: LedgerPage[]): void {
    this.#waiting.shift()?.(pages);
  }

  async #carryOut(investigate: Investigator, order: Order): Promise<Ending> {
    const request: RunRequest = { ...order.request };
    if (order.memory) request.memory = { ...order.memory, pages: () => this.#pages() };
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
export async function takeOrders(investigate: Investigator): Promise<void> {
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
