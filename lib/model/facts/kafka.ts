import type { Observed } from "../observed";

export interface PartitionLayout {
  partition: number;
  leader: number | null;
  replicas: number[];
  inSync: number[];
  offline: number[];
}

export interface TopicLayout {
  exists: boolean;
  partitions: PartitionLayout[];
  clusterId?: string;
  /** The broker lists every replica as in sync, whatever its state. */
  hidesLag?: true;
}

/** A setting is absent where the broker does not report it, or does not go by it. */
export interface TopicSettings {
  /** Null where records never expire by age. */
  retentionMs: number | null;
  retentionBytes?: number | null;
  compacted: boolean;
  minInSync?: number;
  /** Whether a replica that is out of sync may become leader. */
  uncleanElection?: boolean;
}

export const mayBeCompacted = (settings: Observed<Pick<TopicSettings, "compacted">>): boolean =>
  !settings.ok || settings.value.compacted;

export interface PartitionBounds {
  partition: number;
  logStart: bigint;
  highWatermark: bigint;
  /** The first retained record at or after the window's start, or else the high watermark. */
  windowStart: bigint;
  /** The same for the window's end. */
  windowEnd: bigint;
  /** The timestamp of the log's first record, where the window begins with that one. */
  oldestMs?: number;
  /** The timestamp of the first record at or after the window's start. */
  firstMs?: number;
  /** Whether the end was moved on, past records that are stamped inside the window and come after a later one. */
  extended?: true;
  /** Its newest records have timestamps that cannot be true, so they may belong in the window. */
  undated?: true;
}

export interface TopicBounds {
  partitions: PartitionBounds[];
  unreadable: { partition: number; problem: string; remedy?: string }[];
}

/** Where each partition stood at a moment: the first offset at or after it. */
export interface TimeMark {
  atMs: number;
  offsets: Map<number, bigint>;
}

/** A partition that the group never committed is absent. */
export interface CommitSample {
  atMs: number;
  committed: Map<number, bigint>;
}

export interface GroupState {
  /** Kafka answers `Dead` both for an unknown group and for one on the newer consumer protocol. */
  state: string;
  members: { clientId: string; host: string; partitions: number[] }[];
}

/** Several topics, as a consumer subscribes to them. The pattern is Java's, and matches a whole name. */
export type Subscription = { names: string[] } | { pattern: string };
