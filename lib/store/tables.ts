import type { RunStatus } from "@/lib/model/run-state";

// Columns are text, integers and bytes only, which SQLite and PostgreSQL treat alike. Instants are ISO 8601 in UTC
// with milliseconds, so they sort as text.

/** Small, since lists read it and a running run rewrites its row at each heartbeat. */
export interface RunRow {
  id: string;
  pipeline: string;
  window_from: string;
  window_to: string;
  timezone: string;
  origin: "local" | "recorded";
  status: RunStatus;
  started_at: string;
  /** The last heartbeat while it runs, and after that the time at which it ended. */
  updated_at: string;
  /** JSON. Null once finished. */
  progress: string | null;
  error: string | null;
  /** JSON: what a list shows of a finished run. */
  result: string | null;
}

export interface Tables {
  migrations: { version: number; applied_at: string };
  runs: RunRow;
  /** `claim` is gzipped JSON. */
  run_claims: { run_id: string; claim: Buffer };
  /** `run` is JSON. `basis` is the scope and facts as gzipped JSON; it is last so that reading `run` never walks it. */
  run_snapshots: { run_id: string; format_version: number; run: string; basis: Buffer };
}
