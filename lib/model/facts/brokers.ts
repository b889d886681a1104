/** What a broker that is listed in the cluster, and holds replicas of the topic, says of its log dirs. */
export interface BrokerDirs {
  broker: number;
  failed: string[];
  /** Why nothing is known of its dirs, if nothing is. */
  problem: { reason: string; remedy: string } | null;
  /** The config says not to ask. */
  unasked?: true;
}

/** The term of a partition's present leader. `end` is the end of its log, which a high watermark can lag behind. */
export interface LeaderTerm {
  partition: number;
  epoch: number;
  start: bigint;
  end: bigint;
}

/** Brokers before Kafka 2.8 give neither an id nor terms. */
export interface Lineage {
  topicId: string | null;
  terms: LeaderTerm[];
}

/** The log once went up to `reached`, and what it held from `at` onwards is gone. */
export interface Cut {
  partition: number;
  at: bigint;
  reached: bigint;
  /** The run that saw the log go that far. Null where it is the group's commit that does. */
  run: string | null;
  /** When a run first noticed. The cut is older. */
  noticedMs: number;
  /** Whether the signs are still there, or were until this run. Otherwise an earlier run handed it on. */
  fresh: boolean;
}

/** Each run hands this on to the next, since the signs of a cut vanish as the log grows. */
export interface LogHistory {
  cuts: Cut[];
  /** When an earlier topic of this name was last seen with records. */
  replacedAfterMs: number | null;
}

/** What a stored run saw of the topic. */
export interface EarlierSample {
  run: string;
  atMs: number;
  brokers: string[];
  topic: string;
  clusterId: string | null;
  topicId: string | null;
  ends: { partition: number; highWatermark: bigint; epoch: number | null }[];
  history: LogHistory | null;
  /** Whether it read every partition and compared it with the runs before, which then have nothing to add. */
  whole: boolean;
}

/** A stretch in which a partition received nothing, and the stretch before it to compare with. Counts are of offsets. */
export interface Silence {
  partition: number;
  /** Its last record. Null where Kafka no longer holds it. */
  sinceMs: number | null;
  untilMs: number;
  /** Whether records came again before the window's end. */
  resumed: boolean;
  /** What each partition received meanwhile. */
  during: Map<number, number>;
  /** The same for equal slices of the time before, the oldest first. */
  before: Map<number, number>[];
}
