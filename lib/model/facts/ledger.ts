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
  /** Rows in parts that were logged with error 319, and that may or may not be in the table. */
  unconfirmedRows?: number;
  /** It failed while it waited for other replicas to fetch its part. */
  missedQuorum?: true;
  /** Asynchronous, and not traced to its share of a flush. */
  async: boolean;
  /** Why asynchronous_insert_log could not be asked. */
  untraced?: { reason: string; remedy: string };
  /** Until when its rows can have waited in ClickHouse's queue, if it is asynchronous. */
  queuedUntilMs?: number;
  /** It was acknowledged, and then failed in its flush with `error`. */
  flushFailed?: true;
  /** Only on a remembered insert: part_log reached back to it at the time, as it may not now. */
  partsKnown?: true;
}

/** A row of asynchronous_insert_log, and the flush that it names. */
export interface AsyncInsert {
  /** Ok, ParsingError or FlushError. */
  status: string;
  rows: number;
  error: string;
  /** An earlier asynchronous insert with its token was flushed. */
  repeatsToken: boolean;
  flush: {
    /** It ended after the time up to which the logs are known to be whole. */
    late: boolean;
    /** Of all its inserts, and of those among them that repeat a token. */
    rows: number;
    repeatedRows: number;
    /** In its parts: written, deduplicated, and logged with another error. */
    partRows: number;
    deduplicatedRows: number;
    unsureRows: number;
  };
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
  /** When the last insert of an offset past the end began. Those up to then are from before the restart for certain. */
  restartedAfterMs?: number;
  /** Offsets that were inserted before the topic's oldest record was made, perhaps in an earlier topic of its name. */
  predating?: (Span & { partition: number })[];
  /** Offsets that may have been inserted before the time that was searched. */
  unsearched?: (Span & { partition: number })[];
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
  /** The last of those whose insert cannot just be waiting for a flush. */
  lastForeignMs?: number;
}

/** Parts of the table that part_log knows nothing of. */
export interface UnloggedParts {
  lastMs: number | null;
  mayAwaitFlush: boolean;
  /** The time of the last one that is not simply older than the logs. */
  newMs?: number;
  /** The last of them was downloaded from a replica that did not log it. */
  downloaded?: true;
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

/** A reason why the absence of an insert from ClickHouse's logs does not prove that there was none. */
export interface CoverageGap {
  kind: "unreadable" | "nodes" | "horizon" | "incomplete" | "async" | "inconclusive";
  reason: string;
  remedy: string;
  evidence: string[];
}
