import type { AdapterLog } from "./adapter-log";
import type { EarlierSample } from "./facts/brokers";
import type { Pipeline } from "./pipeline";
import type { Window } from "./time";

/** What upstream says it produced in the window. Each id has one value for each part of the pipeline's identity. */
export type UpstreamClaim = { kind: "count"; count: number } | { kind: "ids"; ids: string[][] };

export interface RunRequest {
  id: string;
  pipeline: Pipeline;
  window: Window;
  upstream: UpstreamClaim | null;
  adapterLog?: AdapterLog;
  /** What stored runs of the pipeline saw of its topic, the newest first. */
  earlier?: EarlierSample[];
}
