import type { Observed } from "../observed";
import type { Undecodable } from "../record-format";
import type { Span } from "../span";
import type { Attempt } from "./ledger";

export interface Misfit {
  column: string | null;
  problem: string;
}

/** A record that changes a row of which the table may have an earlier version. */
export interface RowVersion {
  deletes: boolean;
  /** Whether a row that has its `values` cannot be the version before. */
  telling: boolean;
}

/** What the diagnosis needs of one Kafka record. */
export interface TopicRecord {
  partition: number;
  offset: bigint;
  timestampMs: number;
  /** It has no value, or is `rowless`. */
  tombstone: boolean;
  /** A Debezium delete or truncate of which the connector makes no row. */
  rowless?: true;
  aborted: boolean;
  /** One of the connector's Filter transforms drops it, or the pipeline's `skips` names it. */
  filtered: boolean;
  /** Spelled as the table would spell it. Null where the record has none that the column could hold. */
  id: string | null;
  eventMs: number | null;
  /** A hash of key and value. */
  digest: number;
  /** The size of its value, where the run has a route to follow it down. */
  bytes?: number;
  /** A hash of the key, in a topic that may be compacted. */
  keyDigest?: number;
  /** Looked for only where the ledger does not confirm the record. */
  misfit: Misfit | null;
  /** Its fields that can be compared with a row. Kept only where neither the ledger nor an event time tells its row. */
  values: Map<string, string> | null;
  /**
   * The same fields as JSON, also of a written record, where the table chooses among versions by a column that the record
   * does not carry.
   */
  state?: { values: string; deletes: boolean };
  /** Left out where it is to be read again if it is shown. */
  preview?: { key: string | null; value: string | null } | null;
  /** Only where something that the run needs could not be read: which row is the record's, or only its event time. */
  undecoded?: { problem: Undecodable; hides: "row" | "time" };
  /** This and `binary` are looked for only where the ledger does not confirm the record. */
  version?: RowVersion;
  /** Its value cannot be mended in an editor. */
  binary?: true;
  /** It has a header that kcat cannot write. */
  binaryHeader?: true;
  /** Only where this is one row of a canal message. The rows of a message share its offset. */
  change?: RowChange | NoChange;
}

/** Consecutive records that each have exactly one row, in its place, under an id that no other record has. */
export interface PlainRun extends Span {
  /** None of their timestamps is earlier, or later. */
  firstMs: number;
  lastMs: number;
}

/** Consecutive records of which the run found just what it did of the two around them. They go as those two do. */
export interface CountedRun extends PlainRun {
  ends: [TopicRecord, TopicRecord];
  /** Of each, from the one after the first of `ends`. A plan can name only so many. */
  digests: Float64Array;
  idHashes: Float64Array;
  named: Pick<TopicRecord, "id" | "eventMs">[];
}

export interface PartitionRecords {
  /** The offsets that were read. One in here that is neither a record's nor a run's is a marker or a compaction hole. */
  read: Span[];
  records: TopicRecord[];
  /** Only in a large check, which cannot hold every record. In order. */
  plain?: PlainRun[];
  counted?: CountedRun[];
}

export interface RecordsRead {
  partitions: Map<number, PartitionRecords>;
  /** Why some records that were wanted are not here. */
  shortfall: { reason: string; remedy: string } | null;
  /** A sample cast doubt on the ledger, so its word is not enough for records that were not read. */
  widened: boolean;
}

export function allRecords(read: Observed<RecordsRead> | null): TopicRecord[] {
  return read?.ok ? [...read.value.partitions.values()].flatMap(({ records }) => records) : [];
}

/** Rows of the table that have the same id, event time and partition. */
export interface SinkRows {
  partitionId: string;
  eventMs: number | null;
  count: number;
  /** A replica that answered lacks some of them. */
  onSomeReplicas?: true;
  /** Written before the time that the look-up asked about. */
  isOlder?: true;
}

/** A record of another topic that goes to the same table. */
export type Rival = Pick<TopicRecord, "eventMs" | "digest"> & { topic: string };

export interface RowsFound {
  /** An id that was looked up and not found has an empty list. One that was not looked up has no entry. */
  byId: Map<string, SinkRows[]>;
  /** Ids that count as not looked up, since their rows may be on a replica that has yet to remove them. */
  disputed?: Set<string>;
  /** Records whose id has rows, none of which has the record's other values. */
  unlike?: Set<TopicRecord>;
  /** Changes to a row whose own values are in the table, and could be no other version's. */
  alike?: Set<TopicRecord>;
  /** Records that were compared with their id's rows, to tell which version the table has kept. */
  versions?: Set<TopicRecord>;
  /** Versions that make no difference, written or not: their id has a row with a higher one. */
  outdone?: Set<TopicRecord>;
  /** The last changes of ids whose row has an earlier change's values, and not theirs. */
  outranked?: Set<TopicRecord>;
  /** For ids whose rows were compared with their records: how many are none of theirs, at least. */
  strangers?: Map<string, number>;
  /** For each id that they have too. */
  rivals?: Map<string, Rival[]>;
  /** The table's other topics whose ids could not be read, so that any id may have a rival. */
  unreadTopics?: string[];
  /** Some id has a row elsewhere than at its record's time. */
  isAstray?: boolean;
  /** Why "not found" cannot be taken for "not there". */
  doubt: { reason: string; remedy: string } | null;
}

export type Place = Pick<TopicRecord, "partition" | "offset">;

export const placeOf = ({ partition, offset }: Place): string => `${partition}:${offset}`;

/** What a missing record looks like in the file that it is replayed from, where it may have been mended. */
export type SavedDigest = Pick<TopicRecord, "partition" | "offset" | "digest">;

export interface Copy extends Place, Pick<TopicRecord, "timestampMs"> {
  /** Its id or its time was mended, so the look-up of the original does not find its row. */
  elsewhere: boolean;
}

export interface Replays {
  /** Missing records that their partition holds again, further on. */
  found: (Place & { copies: Copy[] })[];
  /** Missing records whose key has a newer value in a compacted topic, which a replay would take the place of. */
  outdated?: Place[];
  /** False where part of the log was not searched. */
  whole: boolean;
}

/** Missing records that share a header, or a field's value, which no record that arrived has. */
export interface FilterSigns {
  names: string[];
  records: Set<TopicRecord>;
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
  /** Where it stands for the letters of the next offsets too, which have its batch and its cause: their digests. */
  followers?: number[];
  /** Where the topic has deleted the original: what this copy says of it. */
  original?: Pick<TopicRecord, "id" | "timestampMs" | "eventMs" | "undecoded">;
}

export interface DeadLetters {
  letters: DeadLetter[];
  complete: boolean;
  retentionMs: number | null;
}

/** One of the ids that upstream listed, and where it turned up. */
export interface ListedId {
  shown: string;
  /** Null where it does not fit the id column. */
  id: string | null;
  /**
   * `nearby`: in Kafka outside the window. `unaccounted`: the same, and not seen in the table. `table`: only there.
   * `missing`: proven to be in none of these.
   */
  where: "window" | "nearby" | "unaccounted" | "table" | "missing" | "unfit" | "undecided";
  /** Its record and rows, for an id from outside the window. */
  record: TopicRecord | null;
  rows: SinkRows[];
}

export interface UpstreamIds {
  listed: ListedId[];
  /** Why an id that was not found may be in the topic or the table all the same. */
  unsearched?: { reason: string; remedy: string };
  /** The inserts that carried the listed ids' records. */
  batches: Attempt[];
}

export type Wanted = Pick<TopicRecord, "id" | "timestampMs" | "eventMs">;

/**
 * Which value of a changed column the document has. `either`: one that both are converted to. `unmatched`: no field
 * could be found for the column.
 */
export type Sighting = "new" | "old" | "either" | "other" | "unmatched";

export type Operation = "insert" | "update" | "delete";

/** A row of the table that the index follows, and how its document looked. It holds none of their values. */
export interface RowChange {
  kind: Operation;
  /** The times of the binlog event and of the message. They order rows that are in different partitions. */
  stamp: readonly [number, number] | null;
  document: "found" | "absent" | "unread";
  /** What an UPDATE changed, or how an INSERT differs from the row that was deleted before it. */
  columns: ReadonlyMap<string, Sighting>;
  /** Whether it is an INSERT that follows a DELETE of its id. */
  again: boolean;
  /** The columns of an INSERT whose values the document lacks or contradicts, though other rows' documents have theirs. */
  unshown: readonly string[];
}

/** A row or a message that has no document to look up. `packet` is canal's binary format. */
export interface NoChange {
  kind: "other-table" | "unsure-table" | "no-id" | "masked-id" | "packet" | "not-flat";
}
