import { EventEmitter, once } from "node:events";
import type { LedgerPage, Sample } from "@/lib/model/facts/memory";
import type { RunRequest, RunResult } from "@/lib/model/request";
import type { Progress } from "@/lib/model/run-state";
import type { Investigator } from "@/lib/service/context";

/** A request less its functions, which cannot leave a process. Messages stand in for them. */
export interface RunMessage {
  type: "run";
  request: Omit<RunRequest, "memory">;
  memory: { samples: Sample[] } | null;
}

export type ToRunner = RunMessage | { type: "cancel" } | { type: "pages"; pages: LedgerPage[] };

export type Ending = { type: "finished"; snapshot: RunResult } | { type: "failed"; error: string };

export type FromRunner =
  { type: "progress"; progress: Progress } | { type: "wants-pages" } | (Ending & { rssBytes: number });

function tell(message: FromRunner): void {
  // It fails only once the server is gone, and then nobody is left to tell.
  process.send?.(message, undefined, undefined, () => undefined);
}

const replies = new EventEmitter();

async function carryOut(investigate: Investigator, message: RunMessage, signal: AbortSignal): Promise<Ending> {
  const pages = async (): Promise<LedgerPage[]> => {
    tell({ type: "wants-pages" });
    const [reply] = (await once(replies, "pages", { signal })) as [LedgerPage[]];
    return reply;
  };
  const onProgress = (progress: Progress): void => {
    tell({ type: "progress", progress });
  };
  const request = { ...message.request, ...(message.memory && { memory: { ...message.memory, pages } }) };
  try {
    return { type: "finished", snapshot: await investigate(request, { signal, onProgress }) };
  } catch (error) {
    return { type: "failed", error: error instanceof Error ? error.message : String(error) };
  }
}

/** A runner's whole life: one run at a time for the process that started it, until that lets go or dies. */
export async function serveRuns(investigate: Investigator): Promise<void> {
  // Ctrl-C and systemd signal the whole group. The server must end its runs itself, to store why they ended.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => undefined);
  let cancel = new AbortController();
  let done = Promise.resolve();
  process.on("message", (message: ToRunner) => {
    if (message.type === "cancel") cancel.abort();
    else if (message.type === "pages") replies.emit("pages", message.pages);
    else {
      cancel = new AbortController();
      done = carryOut(investigate, message, cancel.signal).then((ending) => {
        tell({ ...ending, rssBytes: process.memoryUsage.rss() });
      });
    }
  });
  if (process.connected) await new Promise((gone) => process.once("disconnect", gone));
  // This stops its queries on their servers.
  cancel.abort();
  await done;
}
