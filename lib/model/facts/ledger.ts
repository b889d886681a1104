import type { Span } from "../span";

/** Offsets that ordinary inserts wrote, one row for each offset, `times` over. */
export interface WrittenRange extends Span {
  partition: number;
  times: number;
}

/** One INSERT, spanning the offsets that its token names. */
export interface Attempt extends Span {
  partition: number;
  token: string;
  queryId: string;
  startedMs: number;
  /** `open`: the log has its start and no end. */
  ending: "finished" | "failed" | "open";
  errorCode: number;
  error: string;
  /** What query_log claims, which also counts deduplicated rows and the rows of views. */
  reportedRows: number;
  /** Rows in parts that were really written to the table. */
  partRows: number;
  deduplicatedRows: number;
  partBytes: number;
  allowsBadRows: boolean;
  async: boolean;
  /** Only on a remembered insert: part_log reached back to it at the time, as it may not now. */
  partsKnown?: true;
}

export interface Ledger {
  /** The span of time that was searched, on ClickHouse's clock. */
  sinceMs: number;
  untilMs: number;
  written: WrittenRange[];
  /** Whether the logs hold any insert from the topic into the table, in the window or not. */
  anyInsert: boolean;
  /** Where something other than one ordinary insert happened. `attempts` has every insert that touches these. */
  doubtful: (Span & { partition: number })[];
  attempts: Attempt[];
  /** False when there were too many attempts to list. */
  attemptsComplete: boolean;
  /** The logs hold offsets that the topic has not reached, so its offsets started again. */
  offsetsRestarted: boolean;
  /** The table's parts show that nothing has happened to it since the logs were last flushed. */
  atRest?: true;
}

export interface NodeLogs {
  node: string;
  /** The start of the unbroken stretch of log that reaches up to now. Null for an empty log. */
  queryLogSinceMs: number | null;
  queryLogUntilMs: number | null;
  partLogSinceMs: number | null;
  /** Where archives are read: the tables as a sentence names them, and what to do when they fall short. */
  archive?: { query: string; part: string; remedy: string };
}

/** The parts that one table partition received in the ledger's span of time. */
export interface PartArrivals {
  partitionId: string;
  rows: number;
  lastMs: number;
  /** The last part that no logged insert with a token accounts for. The search may end with the table's last. */
  lastUnexplainedMs: number | null;
}

/** Parts of the table that part_log knows nothing of. */
export interface UnloggedParts {
  lastMs: number | null;
  mayAwaitFlush: boolean;
}

export interface ViewRun {
  queryId: string;
  view: string;
  readRows: number;
  error: string | null;
}

/** For a partition whose oldest records are deleted: how far the inserts had come at each end of the window. */
export interface LedgerEdge {
  partition: number;
  endBeforeWindow: bigint | null;
  firstAfterWindow: bigint | null;
}
