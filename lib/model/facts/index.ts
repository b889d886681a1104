import type { AdapterLog } from "../adapter-log";
import { NOT_READ, type Observed } from "../observed";
import { NO_BROKER_READINGS, type BrokerReadings } from "./brokers";
import type { ConnectorSettings, ConnectorStatus } from "./connector";
import type { CommitSample, GroupState, TimeMark, TopicBounds, TopicLayout, TopicSettings } from "./kafka";
import type { Attempt, Ledger, LedgerEdge, NodeLogs, PartArrivals, UnloggedParts, ViewRun } from "./ledger";
import type { Recalled, WatchCheckpoint } from "./memory";
import { NO_MIRROR_READINGS, type MirrorReadings } from "./mirror";
import type { DeadLetters, FilterSigns, RecordsRead, Replays, RowsFound, UpstreamIds } from "./records";
import { NO_INDEX_READINGS, type IndexReadings } from "./search-index";
import type { Removal, ReplicaState, ServerNodes, TableName, TablePartition, TableShape } from "./table";

/** The names that a run works with, from the config or else from the connector. Null where neither gave one. */
export interface Target {
  topic: string | null;
  /** The topic's name in the inserts' tokens, which a transform may have changed. */
  tokenTopic: string | null;
  group: string | null;
  dlq: string | null;
  /** The connector's config was not seen, and the pipeline's does not say whether it has a dead-letter topic. */
  dlqUnknown?: true;
  /** The table that people query. */
  table: TableName | null;
  /** The table that the connector inserts into. */
  landing: TableName | null;
  /** The names that follow from a cloud's habits alone. Kafka has to bear them out before anything rests on them. */
  guessed?: ("group" | "dlq")[];
  /** What Confluent Cloud runs the connector as. */
  connectorId?: string;
}

export interface Readings extends BrokerReadings, MirrorReadings, IndexReadings {
  /** How many records, or ids, upstream says it produced. */
  upstreamCount: Observed<number>;
  connectorSettings: Observed<ConnectorSettings>;
  connectorStatus: Observed<ConnectorStatus>;
  layout: Observed<TopicLayout>;
  topicSettings: Observed<TopicSettings>;
  bounds: Observed<TopicBounds>;
  /** Read again where a commit lay past the end in `bounds`, to tell new traffic from a log that was cut back. */
  laterBounds: Observed<TopicBounds>;
  timeMarks: Observed<TimeMark[]>;
  commits: Observed<CommitSample[]>;
  group: Observed<GroupState>;
  nodes: Observed<ServerNodes>;
  table: Observed<TableShape>;
  replicas: Observed<ReplicaState[]>;
  tablePartitions: Observed<TablePartition[]>;
  ledger: Observed<Ledger>;
  ledgerEdges: Observed<LedgerEdge[]>;
  /** Read only where the logs have lost what watch saw in them. */
  recalled: Observed<Recalled>;
  /** The last failed inserts of offsets after the window. */
  laterFailures: Observed<Attempt[]>;
  logs: Observed<NodeLogs[]>;
  arrivals: Observed<PartArrivals[]>;
  unloggedParts: Observed<UnloggedParts>;
  viewRuns: Observed<ViewRun[]>;
  /** Files that a Distributed table has yet to send to its shards. */
  queuedFiles: Observed<number>;
  removals: Observed<Removal[]>;
  records: Observed<RecordsRead>;
  rows: Observed<RowsFound>;
  deadLetters: Observed<DeadLetters>;
  filterSigns: Observed<FilterSigns>;
  replays: Observed<Replays>;
  upstreamIds: Observed<UpstreamIds>;
  adapterLog: Observed<AdapterLog>;
}

/** Everything that was read, and when. The diagnosis is a pure function of this and the scope. */
export interface Facts extends Readings {
  nowMs: number;
  target: Target;
  /** For watch's next check. It is not stored with the run. */
  checkpoint?: WatchCheckpoint;
}

export { NOT_READ };

export const NO_READINGS: Readings = {
  upstreamCount: NOT_READ,
  connectorSettings: NOT_READ,
  connectorStatus: NOT_READ,
  layout: NOT_READ,
  topicSettings: NOT_READ,
  bounds: NOT_READ,
  laterBounds: NOT_READ,
  timeMarks: NOT_READ,
  commits: NOT_READ,
  group: NOT_READ,
  nodes: NOT_READ,
  table: NOT_READ,
  replicas: NOT_READ,
  tablePartitions: NOT_READ,
  ledger: NOT_READ,
  ledgerEdges: NOT_READ,
  recalled: NOT_READ,
  laterFailures: NOT_READ,
  logs: NOT_READ,
  arrivals: NOT_READ,
  unloggedParts: NOT_READ,
  viewRuns: NOT_READ,
  queuedFiles: NOT_READ,
  removals: NOT_READ,
  records: NOT_READ,
  rows: NOT_READ,
  deadLetters: NOT_READ,
  filterSigns: NOT_READ,
  replays: NOT_READ,
  upstreamIds: NOT_READ,
  adapterLog: NOT_READ,
  ...NO_BROKER_READINGS,
  ...NO_MIRROR_READINGS,
  ...NO_INDEX_READINGS,
};
