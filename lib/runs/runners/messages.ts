import type { LedgerPage, Sample } from "@/lib/model/facts/memory";
import type { RunRequest, RunResult } from "@/lib/model/request";
import type { Progress } from "@/lib/model/run-state";

/** A request less its functions, which cannot leave a process. Messages stand in for them. */
export interface Order {
  type: "run";
  request: Omit<RunRequest, "memory">;
  memory: { sample: Sample | null } | null;
}

export type ToRunner = Order | { type: "cancel" } | { type: "pages"; pages: LedgerPage[] };

export type Ending = { type: "finished"; snapshot: RunResult } | { type: "failed"; error: string };

export type FromRunner =
  { type: "progress"; progress: Progress } | { type: "wants-pages" } | (Ending & { rssBytes: number });
