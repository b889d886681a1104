import type { LedgerPage, Sample } from "@/lib/model/facts/memory";
import type { Progress } from "@/lib/model/progress";
import type { RunRequest, Trail } from "@/lib/model/request";
import type { Snapshot } from "@/lib/model/run";

/** A request less its functions, which cannot leave a process. Messages stand in for them. */
export interface Order {
  type: "run";
  request: Omit<RunRequest, "memory" | "onChecked">;
  memory: { sample: Sample | null } | null;
  isCheck: boolean;
}

export type ToRunner = Order | { type: "cancel" } | { type: "pages"; pages: LedgerPage[] };

export type Ending = { type: "finished"; snapshot: Snapshot } | { type: "failed"; error: string };

export type FromRunner =
  | { type: "progress"; progress: Progress }
  | { type: "checked"; trail: Trail }
  | { type: "wants-pages" }
  | (Ending & { rssBytes: number });
