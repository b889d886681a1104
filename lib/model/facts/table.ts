import type { Observed } from "../observed";

export interface TableName {
  database: string;
  table: string;
}

export interface ServerNode {
  name: string;
  nowMs: number;
  startedMs?: number;
}

export interface ServerNodes {
  cluster: string | null;
  answered: ServerNode[];
  /** Why some nodes are not among those that answered. Null when all did. */
  shortfall: string | null;
  /** What mends the shortfall, where that is more than bringing a node back. */
  remedy?: string;
  /** No cluster is named, and the user may not see whether the server is a node of one. */
  clustersHidden?: true;
}

export interface ReplicaState {
  node: string;
  /** Replicas with the same path hold the same rows. */
  path: string;
  totalReplicas: number;
  behind: boolean;
  readOnly?: boolean;
  partsToFetch?: number;
  /** Entries of its queue that are no fetch, merge or mutation: mostly partitions to drop or replace. */
  changesToApply?: number;
  delayMs?: number;
  /** How many parts the shard has ever lost on all its replicas. */
  lostParts?: number;
}

export interface TableShape {
  /** The MergeTree table that holds the rows, behind any Distributed table or materialized view. */
  storage: TableName;
  exists: boolean;
  engine: string;
  /** Whether several nodes hold the same rows. */
  replicated: boolean;
  /** Whether the engine folds several rows into one. */
  collapses: boolean;
  /** Whether rows arrive through a materialized view, which may leave some out. */
  fedByView: boolean;
  distributed: TableName | null;
  partitionKey: string;
  /** Its terms. A column that is one of them stands as its bare name. */
  sortingKey?: string[];
  /** The column by which a Replacing engine chooses the row to keep, if not by the order of the inserts. */
  versionColumn?: string;
  /** The table's TTL clause, if it can delete rows. */
  ttl: string | null;
  /** How many blocks it remembers for deduplication. Null where it takes the server's default. */
  deduplicationWindow: number | null;
  columns: Record<string, string>;
  /** The columns that have an expression of their own, with its kind: DEFAULT, MATERIALIZED, ALIAS or EPHEMERAL. */
  defaults?: Record<string, string>;
  serverZone: string;
  changedMs: number;
  /** The nodes that hold `storage`. */
  holders: string[];
  /** Each node's shard, where a Distributed table writes every row to several plain tables in place of replication. */
  unreplicatedCopies?: Record<string, string>;
  /** Whether one server has it, and is asked without the cluster. */
  onlyHere: boolean;
}

export interface TablePartition {
  id: string;
  rows: number;
  /** The times that its rows span, where the partition key is a time. */
  times: { fromMs: number; toMs: number } | null;
  modifiedMs: number;
}

/** What changed the table's rows other than an insert of the sink. Only `copy` adds some, and may have doubled them. */
export interface Removal {
  kind: "ttl" | "delete" | "drop" | "lost-part" | "copy";
  atMs: number;
  /** For a statement, which ended at `atMs`. */
  startedMs?: number;
  /** Null where it may have touched any partition. */
  partitionId: string | null;
  what: string;
  /** For a copy: another writer may have had a record before Kafka did. */
  mayPrecede?: true;
  /** For a drop of whole partitions whose ids are not known. `older`: every block that the period logged is still there. */
  unplaced?: "any" | "older";
}

export interface Misplacement {
  /** `zone`: the right instant, in another day. `time`: another instant. */
  kind: "zone" | "time";
  expectedDay: string;
  actualDay: string;
  /** Null where the row was not seen and its day was worked out from the column's zone. */
  partitionId: string | null;
}

/** Such an engine always leaves one row of a key, with its values as they were written. */
export const isReplacing = ({ engine }: Pick<TableShape, "engine">): boolean => engine.includes("Replacing");

export const dotted = ({ database, table }: TableName): string => `${database}.${table}`;

export const mayHaveLostRows = (removals: Observed<Removal[]>): boolean =>
  !removals.ok || removals.value.some(({ kind }) => kind !== "copy");
