import type { Accounting, Outcome } from "./accounting";
import type { UpstreamSource } from "./pipeline";
import type { Progress } from "./progress";
import type { Run } from "./run";
import type { StageId, Status } from "./stage";
import type { Window } from "./time";

/** `interrupted`: the process that ran it went away. `failed`: Rowtrace itself could not finish it. */
export type RunStatus = "running" | "finished" | "cancelled" | "interrupted" | "failed";

export interface RunHeader {
  id: string;
  pipeline: string;
  window: Window;
  timezone: string;
  startedAt: string;
  /** Loaded from a recording, not made by this installation. */
  recorded: boolean;
}

export type RunState = RunHeader &
  (
    | { status: "finished"; run: Run }
    | { status: Exclude<RunStatus, "finished">; progress: Progress | null; error: string | null }
  );

/** A line in a list of runs. */
export interface RunSummary extends RunHeader {
  status: RunStatus;
  result: {
    outcome: Outcome;
    headline: string;
    accounting: Accounting | null;
    stages: { id: StageId; status: Status }[];
  } | null;
}

/** What a page may know of a pipeline: no address and no credential. */
export interface PipelineSummary {
  id: string;
  timezone: string;
  /** False for a pipeline that only stored runs remember. It cannot be run again. */
  configured: boolean;
  topic: string | null;
  consumer: string | null;
  table: string | null;
  hasIdentity: boolean;
  /** The source that a run asks when it is given no count or ids. */
  upstream: Pick<UpstreamSource, "kind" | "gives"> | null;
  latest: RunSummary | null;
}
