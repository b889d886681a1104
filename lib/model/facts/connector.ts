import type { Subscription } from "./kafka";
import type { Position } from "./route";

export interface TaskStatus {
  id: number;
  state: string;
  worker: string;
  rootCause: string | null;
}

export interface ConnectorStatus {
  state: string;
  rootCause: string | null;
  tasks: TaskStatus[];
}

/** One of Connect's own Filter transforms, or of a pipeline's `skips`. `negate` turns the test round. */
export type RecordFilter = { negate: boolean } & (
  | { test: "always" }
  | { test: "tombstone" }
  | { test: "header"; name: string }
  | { test: "field"; field: string; values: string[] }
);

/** How the connector makes a row of a Debezium event: with ExtractNewRecordState, or the sink's `debeziumCDCEnabled`. */
export interface DebeziumHandling {
  by: "transform" | "sink";
  deletesMakeRows: boolean;
  /** The transform's `add.fields`, each with its place in the envelope. */
  added: { name: string; path: string[] }[];
}

/** The connector's config as it is now, which need not be what it was during the window. */
export interface ConnectorSettings {
  toleratesErrors: boolean;
  dlq: string | null;
  /** The config names no dead-letter topic, so `dlq` is only the one that a cloud gives most sinks. */
  dlqAssumed?: true;
  /** The names here that the config does not spell out. */
  guessed?: ("group" | "dlq")[];
  dlqHeaders: boolean;
  group: string;
  exactlyOnce: boolean;
  sendsTokens: boolean;
  /** Every insert carries the same token, from `clickhouseSettings`. */
  fixedToken: boolean;
  logsErrors: boolean;
  clientV2: boolean;
  /** The connector's other topics whose tokens get the same name as this one's. Null where a pattern hides them. */
  namesakes: string[] | null;
  /** Its topics that go to the same table, or may, where there are any. This one may be among them. */
  sharers?: Subscription;
  splitsDatabase: boolean;
  skipsMissingTable: boolean;
  skipsStateMismatch: boolean;
  /** Null where the connector does not say, and the worker's setting, which REST hides, applies. */
  isolation: "read_committed" | "read_uncommitted" | null;
  filters: RecordFilter[];
  /** Transforms that may drop records in ways that cannot be worked out from outside. */
  opaqueTransforms: string[];
  /** Absent where envelopes go to the table as they are. */
  debezium?: DebeziumHandling;
  /** The field into which HoistField puts the whole value, and those that InsertField adds. */
  hoistedAs?: string;
  inserted?: Partial<Record<Position, string>>;
  /** A transform changes the fields in some other way. */
  reshapes?: boolean;
  /** Values are lines of CSV or TSV. */
  insertsText?: boolean;
  /** The key converter reads binary integers. */
  integerKeys?: boolean;
  insertsAsync: boolean;
  waitsForAsync: boolean;
  allowsBadRows: boolean;
  ignoresViewErrors: boolean;
}
