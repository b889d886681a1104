/** What the logs of one request over HTTP may weigh together. The command line streams far more. */
export const MAX_LOG_UPLOAD_BYTES: number = 32 * 1024 * 1024;

/** The adapter handles a message a little after its timestamp, so the log's window ends this much later. */
export const LOG_GRACE_MS = 60_000;

export type Phase = "before" | "during" | "after";

export interface TimeSpan {
  firstMs: number;
  lastMs: number;
}

/** How often something was logged: before the window, during it and after it. */
export interface Occurrences extends Record<Phase, number>, TimeSpan {}

export interface FailureCause {
  /** Such as `mapper_parsing_exception`. Null where the error names no type. */
  type: string | null;
  field: string | null;
  /** Null where fields are masked, since an error can quote a value. */
  text: string | null;
  seen: Occurrences;
}

/** One refusal by the index that came back attempt after attempt, with no restart or success in between. */
export interface FailingBulk extends TimeSpan {
  attempts: number;
  batches: number;
  /** When a single row was first enough to send the bulk, which takes 1,000 actions. */
  fullAtMs: number | null;
  /** The actions in its first and last request, where the log has the requests. */
  actions: { first: number; last: number } | null;
  /** When the log shows that it was over. */
  endedAtMs: number | null;
}

export const LOG_EVENTS = ["failure", "row-error", "retry", "acknowledged", "stopped", "not-loaded", "start"] as const;
export type LogEventKind = (typeof LOG_EVENTS)[number];

export interface LogFileSummary extends TimeSpan {
  name: string;
  gzipped: boolean;
  /** A gzip that is cut off or damaged: only its start was read. */
  partial: boolean;
  /** It said just what an earlier file did, and is counted once. */
  repeated: boolean;
  entries: number;
  /** Entries about other destinations or indexes. */
  foreign: number;
}

export interface SampleLine {
  file: string;
  atMs: number;
  kind: LogEventKind;
  text: string;
}

/** What is kept of the canal-adapter logs that a run was given. Its size does not depend on theirs. */
export interface AdapterLog {
  /** The zone in which its times were read. */
  timezone: string;
  files: LogFileSummary[];
  /** Whether any entry names the pipeline's destination or index. */
  named: boolean;
  otherDestinations: string[];
  events: Partial<Record<LogEventKind, Occurrences>>;
  causes: FailureCause[];
  /** Of those that grew, the nearest to the window. */
  bulk: FailingBulk | null;
  /** When the Elasticsearch adapter failed to load, if the window then went by without it. */
  notLoadedAtMs: number | null;
  samples: SampleLine[];
}
