import type { Span } from "../span";

/** What the diagnosis needs of one Kafka record. */
export interface TopicRecord {
  partition: number;
  offset: bigint;
  timestampMs: number;
  tombstone: boolean;
  aborted: boolean;
  /** One of the connector's Filter transforms drops it. */
  filtered: boolean;
  /** Spelled as the table would spell it. Null where the record has none that the column could hold. */
  id: string | null;
  eventMs: number | null;
  /** A checksum of key and value. */
  digest: number;
  preview: { key: string | null; value: string | null } | null;
}

export interface PartitionRecords {
  /** The offsets that were read. One in here with no record is a marker or a compaction hole. */
  read: Span[];
  records: TopicRecord[];
}

export interface RecordsRead {
  partitions: Map<number, PartitionRecords>;
  /** Why some records that were wanted are not here. */
  shortfall: { reason: string; remedy: string } | null;
  /** A sample cast doubt on the ledger, so its word is not enough for records that were not read. */
  widened: boolean;
}

/** Rows of the table that have the same id, event time and partition. */
export interface SinkRows {
  partitionId: string;
  eventMs: number | null;
  count: number;
}

export interface RowsFound {
  /** An id that was looked up and not found has an empty list. One that was not looked up has no entry. */
  byId: Map<string, SinkRows[]>;
  /** Why "not found" cannot be taken for "not there". */
  doubt: { reason: string; remedy: string } | null;
}

export interface DeadLetter {
  dlqPartition: number;
  dlqOffset: bigint;
  /** From the context headers, where they are on. */
  origin: { partition: number; offset: bigint } | null;
  timestampMs: number;
  digest: number;
  /** The offsets of the batch that failed, where the sink's message names them. */
  batch: Span | null;
  rootCause: string | null;
}

export interface DeadLetters {
  letters: DeadLetter[];
  complete: boolean;
  retentionMs: number | null;
}

/** Where the ids that upstream listed turned up. The four parts add up to the list. */
export interface UpstreamIds {
  inWindow: number;
  /** In Kafka just outside the window, or in the table. */
  elsewhere: number;
  missing: string[];
  undecided: number;
}
