import type { Bucket } from "@/lib/model/accounting";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { DeadLetter, PlainRun, TopicRecord } from "@/lib/model/facts/records";
import type { Removal } from "@/lib/model/facts/table";
import type { Method } from "@/lib/model/offset-map";
import type { Span } from "@/lib/model/span";
import { INDEX_FATES } from "@/lib/pipelines/canal/classify/reasons";
import type { BlindSpot } from "@/lib/pipelines/clickhouse/ledger/coverage-gaps";
import type { Misplacement } from "@/lib/pipelines/clickhouse/table/placement";
import { MIRROR_FATES } from "@/lib/pipelines/mirror/classify/reasons";

/** Every way that a record can end up, with its bucket and a sentence that fits one record or many. */
export const FATES = {
  written: ["present", "An insert wrote the batch."],
  found: ["present", "Found in the table by id."],
  "late-commit": ["present", "The insert never logged an end, but its part was written."],
  "no-quorum": ["present", "The insert timed out waiting for its quorum, after its part was written."],
  deduplicated: ["present", "Written once. A repeat of the batch was deduplicated."],
  restored: ["present", "Passed over at first, but found in the table now, as after a replay."],
  misplaced: ["misplaced", "In the table, under another day or time than the record says."],
  waiting: ["pending", "The consumer has not committed this far yet."],
  "replay-waiting": [
    "pending",
    "Missing so far, and sent again or changed since. The consumer has not committed that yet.",
  ],
  queued: ["pending", "Queued in the Distributed table for a shard."],
  "dead-letter": ["deadLettered", "In the dead-letter topic, and not in the table."],
  tombstone: ["byDesign", "A tombstone makes no row."],
  rowless: ["byDesign", "A Debezium delete or truncate, of which the connector makes no row."],
  filtered: ["byDesign", "Left out on purpose, by a Filter transform or the pipeline's `skips`."],
  collapsed: ["byDesign", "Replaced or cancelled by a later change with the same id."],
  repeat: ["byDesign", "A copy of another missing record, which is counted in its place."],
  folded: ["removed", "Written, and folded by the table's engine into a row with another id."],
  removed: ["removed", "Written, and later deleted from the table."],
  "insert-failed": ["lost", "The insert failed, and the consumer went on."],
  "never-sent": ["lost", "The consumer went past without sending an insert."],
  "left-out": ["lost", "Left out of the batch that the consumer sent."],
  absent: ["lost", "The consumer went past, and the table has no row."],
  "rows-skipped": ["lost", "Skipped by ClickHouse at a parse error, while the rest of the batch was accepted."],
  "view-failed": ["lost", "The materialized view threw, and the insert was acknowledged all the same."],
  "no-part": ["lost", "The insert was acknowledged and wrote no part."],
  "flush-failed": ["lost", "The asynchronous insert was acknowledged, and failed afterwards."],
  "part-lost": ["lost", "No node has a row, and the table has lost a part since."],
  "old-token": ["lost", "ClickHouse took the batch for a repeat of an older one with the same token."],
  "expired-unread": ["lost", "Deleted by Kafka before the consumer got there."],
  resent: ["unknown", "Passed over, but the same record was sent again later, and may have made the row."],
  thinned: ["unknown", "The insert arrived whole, and a view or the table's engine kept only some of its rows."],
  "view-filter": ["unknown", "Read by the materialized view, which made no row. Its query was not evaluated."],
  "maybe-filtered": ["unknown", "No row was found, and none for any record like it, as if the consumer left them out."],
  "no-ledger": ["unknown", "ClickHouse's logs do not decide, and no id could be looked up."],
  undecoded: ["unknown", "Not decoded, so the table could not be asked for the row."],
  "id-missing": [
    "unknown",
    "In a batch that was written, but with no id that the table could hold, so the row may be damaged.",
  ],
  outranked: [
    "unknown",
    "Written, but the id's row has the values of an earlier change, which may have a higher version.",
  ],
  "several-rows": [
    "unknown",
    "The id has several rows, which may be copies, or may be made by a view or by other records.",
  ],
  "short-batch": ["unknown", "The batch wrote too few rows, and only a look-up of the ids can say which."],
  conflict: ["unknown", "Written according to the logs, but not found in the table."],
  "maybe-removed": ["unknown", "Rows were deleted from the table since, or that could not be ruled out."],
  "maybe-copied": ["unknown", "Written, but parts were attached to the table since, and may hold the row again."],
  "maybe-routed": [
    "unknown",
    "Several inserts name the offset. Some may be another topic's, by a router that was not seen.",
  ],
  "maybe-by-design": ["unknown", "No row was found, but a filter, a view or the table's engine may mean that."],
  "maybe-dead-letter": [
    "unknown",
    "Not in the table, and the dead-letter topic is not known or could not be read in full.",
  ],
  "shared-id": [
    "unknown",
    "A row has the id, but not the same values or time. It may be a mended replay, or another record's.",
  ],
  "no-position": ["unknown", "Not known to be written, and the consumer's position is unknown."],
  "passed-uncommitted": ["unknown", "The consumer seems to have gone past, but has not committed that yet."],
  "maybe-buffered": [
    "unknown",
    "Committed and not in the table, but the running consumer may still be about to write it.",
  ],
  "maybe-queued": ["unknown", "Accepted as an asynchronous insert, and perhaps still in ClickHouse's queue."],
  doubted: ["unknown", "Not checked, though a sample showed that the logs are not the whole story."],
  unread: ["unknown", "The logs do not vouch for these offsets, and their records were not read."],
  expired: ["unknown", "The logs do not vouch for these offsets, and Kafka no longer holds them."],
  ...MIRROR_FATES,
  ...INDEX_FATES,
} as const satisfies Record<string, readonly [Bucket, string]>;

export type Fate = keyof typeof FATES;
export type FateIn<B extends Bucket> = { [F in Fate]: (typeof FATES)[F][0] extends B ? F : never }[Fate];

/** What became of one record, or of a run of offsets that were not read. */
export interface Ruling {
  fate: Fate;
  method: Method;
  /** Whether ClickHouse's logs show that the batch arrived. */
  vouched: boolean;
  /** Surplus rows, over all the records that the ruling covers. */
  duplicates?: number;
  /** Whether the logs show the batch being written more than once. */
  rewritten?: boolean;
  /** Only where it is on a row of a message. */
  unit?: "row";
  /** The insert that explains the fate. */
  attempt?: Attempt | null;
  /** Why the logs could not say. */
  blind?: BlindSpot | null;
  letter?: DeadLetter | null;
  misplacement?: Misplacement;
  removal?: Removal;
  /** For a record of another topic than the pipeline's: how long that one keeps it. */
  retentionMs?: number | null;
}

/** One record, a run of plain ones, or a run of offsets that were not read, and what became of it. */
export interface Entry extends Span {
  partition: number;
  /** Null for a run. */
  record: TopicRecord | null;
  plain?: PlainRun;
  ruling: Ruling;
}

export const bucketOf = (ruling: { fate: Fate }): Bucket => FATES[ruling.fate][0];
export const reasonOf = (ruling: { fate: Fate }): string => FATES[ruling.fate][1];

/** A dead letter has the error that the consumer gave up on. The last insert may have failed with an earlier one. */
export const errorBehind = ({ letter, attempt }: Ruling): string | null =>
  [letter?.rootCause, attempt?.error].find(Boolean) ?? null;

/** The first offset of the batch that failed. A dead letter names the one that the consumer gave up on. */
export const batchStartOf = ({ letter, attempt }: Ruling): bigint | undefined => letter?.batch?.start ?? attempt?.start;

/** A batch can be known to lack rows without its being known which. */
export const lacksUnnamedRows = ({ fate, attempt }: Ruling): boolean =>
  fate === "short-batch" && (attempt?.allowsBadRows === true || attempt?.ending === "failed");
