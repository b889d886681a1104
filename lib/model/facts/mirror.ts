import { notRead, type Observed } from "../observed";
import type { Span } from "../span";
import type { TopicBounds, TopicSettings } from "./kafka";
import type { TopicRecord } from "./records";

/** The topic on one of the two clusters. */
export interface MirrorEnd {
  topic: string;
  bounds: TopicBounds;
  settings: Observed<TopicSettings>;
}

export interface MirrorTarget extends MirrorEnd {
  exists: boolean;
  /** Where it does not exist: the topics that are named like a copy under another alias or naming. */
  lookalikes: string[];
  /** Whether the target stamps records with its own time. */
  restamps: Observed<boolean>;
}

/** A record of the source. */
export interface Original extends TopicRecord {
  keyDigest: number;
  /** All that Connect's own predicates can ask of it: whether it is a tombstone, and its headers' names. */
  kind?: string;
}

/** A record of the target, which may or may not be a copy. */
export type Arrival = Pick<Original, "partition" | "offset" | "timestampMs" | "digest" | "keyDigest" | "aborted">;

export interface RecordsInRanges<T> {
  read: Span[];
  /** In the order of their offsets. */
  records: T[];
}

export interface MirrorRecords {
  source: Map<number, RecordsInRanges<Original>>;
  target: Map<number, RecordsInRanges<Arrival>>;
  /** The target's offset before which every record is older than the source's window. Absent, it is the log start. */
  floors: Map<number, bigint>;
  /** Why some records that were wanted are not here. */
  shortfall: { reason: string; remedy: string } | null;
}

/** How the target was watched while records were waiting to cross. */
export interface MirrorWatch {
  fromMs: number;
  toMs: number;
  /** The partitions that received anything meanwhile. */
  moved: number[];
}

export interface Checkpoint {
  group: string;
  /** Its name on the target. */
  topic: string;
  partition: number;
  upstream: bigint;
  downstream: bigint;
}

export interface OffsetSync {
  /** Its name on the source. */
  topic: string;
  partition: number;
  upstream: bigint;
  downstream: bigint;
}

export interface Heartbeat {
  sourceAlias: string;
  targetAlias: string;
  sentMs: number;
}

/** What one of MirrorMaker's own topics holds about the pipeline's topic. */
export interface InternalLog<T> {
  topic: string;
  exists: boolean;
  /** The sum of its end offsets, as `kafka-get-offsets.sh` gives them. */
  end: bigint;
  /** The oldest first. */
  entries: (T & { atMs: number })[];
  /** Whether it was read back to its start. */
  complete: boolean;
  undecodable: number;
}

export interface MirroredGroup {
  name: string;
  /** A partition with no commit is absent. */
  onSource: Observed<Map<number, bigint>>;
  onTarget: Observed<Map<number, bigint>>;
}

export const NO_MIRROR_READINGS = {
  mirrorSource: notRead<MirrorEnd>(),
  mirrorTarget: notRead<MirrorTarget>(),
  mirrorRecords: notRead<MirrorRecords>(),
  mirrorWatch: notRead<MirrorWatch>(),
  mirrorGroups: notRead<MirroredGroup[]>(),
  checkpoints: notRead<InternalLog<Checkpoint>>(),
  offsetSyncs: notRead<InternalLog<OffsetSync>>(),
  heartbeats: notRead<InternalLog<Heartbeat>>(),
};
export type MirrorReadings = typeof NO_MIRROR_READINGS;
