import type { RecordBatch } from "./record-batch";

export interface WireFetchPartition {
  partition: number;
  errorCode: number;
  highWatermark: bigint;
  lastStableOffset: bigint;
  abortedTransactions: { producerId: bigint; firstOffset: bigint }[];
  batches: RecordBatch[];
}

export interface WirePartitionOffset {
  partition: number;
  errorCode: number;
  offset: string;
  /** Of the record that a search by time found. */
  timestamp?: string;
}

/** Every request that Rowtrace can send, and the part of each answer that it reads. None changes anything. */
export interface Answers {
  Metadata: {
    clusterId?: string | null;
    brokers: { nodeId: number; host: string; port: number }[];
    topicMetadata: {
      topic: string;
      topicErrorCode: number;
      partitionMetadata: {
        partitionId: number;
        leader: number;
        replicas: number[];
        isr: number[];
        offlineReplicas?: number[];
      }[];
    }[];
  };
  ListOffsets: { responses: { partitions: WirePartitionOffset[] }[] };
  Fetch: { clientSideThrottleTime: number; throttled: boolean; partitions: WireFetchPartition[] };
  GroupCoordinator: { errorCode: number; coordinator: { host: string; port: number } };
  OffsetFetch: { errorCode: number; responses: { partitions: WirePartitionOffset[] }[] };
  DescribeGroups: {
    groups: {
      errorCode: number;
      state: string;
      protocolType: string;
      members: { clientId: string; clientHost: string; memberAssignment: Buffer | null }[];
    }[];
  };
  ListGroups: { errorCode: number; groups: { groupId: string; protocolType: string }[] };
  DescribeConfigs: {
    resources: { errorCode: number; configEntries: { configName: string; configValue: string | null }[] }[];
  };
  DescribeLogDirs: { errorCode: number; dir: string; partitions: number[] }[];
  OffsetForLeaderEpoch: WirePartitionOffset[];
  /** Metadata again, in a version that kafkajs lacks. */
  TopicIdentity: { errorCode: number; topicId: string | null; epochs: Map<number, number> };
  /** Metadata for no topic, with what the user may do to the cluster. */
  ClusterRights: { mayDescribe: boolean };
}

/** With the two requests that sign in. */
export interface Exchanges extends Answers {
  SaslHandshake: { errorCode: number; enabledMechanisms: string[] };
  SaslAuthenticate: { errorCode: number; errorMessage: string | null; authBytes: Buffer; sessionLifetimeMs?: string };
}

export type Ask = <Api extends keyof Exchanges>(api: Api, args: object) => Promise<Exchanges[Api]>;

export const API_KEYS: Record<keyof Exchanges, number> = {
  Fetch: 1,
  ListOffsets: 2,
  Metadata: 3,
  TopicIdentity: 3,
  ClusterRights: 3,
  OffsetFetch: 9,
  GroupCoordinator: 10,
  DescribeGroups: 15,
  ListGroups: 16,
  SaslHandshake: 17,
  OffsetForLeaderEpoch: 23,
  DescribeConfigs: 32,
  DescribeLogDirs: 35,
  SaslAuthenticate: 36,
};

export const READ_UNCOMMITTED = 0;
export const READ_COMMITTED = 1;
export const UNKNOWN_TOPIC = 3;
export const TOPIC_DENIED = 29;
export const OFFSETS_TOPIC = "__consumer_offsets";
