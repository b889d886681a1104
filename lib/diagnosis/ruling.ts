import type { Bucket } from "@/lib/model/accounting";
import type { Attempt } from "@/lib/model/facts/ledger";
import type { DeadLetter } from "@/lib/model/facts/records";
import type { Removal } from "@/lib/model/facts/table";
import type { Method } from "@/lib/model/offset-map";
import type { BlindSpot } from "./blind-spots";
import type { Misplacement } from "./placement";

/** Every way that a record can end up, with its bucket and the sentence that the offset map shows for it. */
export const FATES = {
  written: ["present", "An insert wrote them."],
  found: ["present", "Their ids are in the table."],
  "late-commit": ["present", "The insert never logged an end, but its part was written."],
  deduplicated: ["present", "They were written once, and a repeat of the batch was deduplicated."],
  restored: ["present", "Their own insert wrote nothing, but their ids are in the table now."],
  thinned: ["present", "The insert arrived whole, and a view or the table's engine kept only some of its rows."],
  misplaced: ["misplaced", "Their rows are under another day or time than the records say."],
  waiting: ["pending", "The consumer has not committed past them yet."],
  queued: ["pending", "The Distributed table has them queued for a shard."],
  "dead-letter": ["deadLettered", "They are in the dead-letter topic and not in the table."],
  tombstone: ["byDesign", "They are tombstones, which make no row."],
  filtered: ["byDesign", "A Filter transform of the connector drops them."],
  "view-filter": ["byDesign", "The materialized view read them and made no row of them."],
  collapsed: ["byDesign", "The table's engine folded them into other rows."],
  removed: ["removed", "They were written, and later deleted from the table."],
  "insert-failed": ["lost", "Their insert failed, and the consumer went on without them."],
  "never-sent": ["lost", "The consumer went past them without sending an insert."],
  "left-out": ["lost", "The consumer left them out of the batch that it sent."],
  absent: ["lost", "The consumer went past them, and their ids are not in the table."],
  "rows-skipped": ["lost", "ClickHouse skipped them as bad rows and accepted the rest of the batch."],
  "view-failed": ["lost", "The materialized view threw, and the insert was acknowledged all the same."],
  "no-part": ["lost", "The insert was acknowledged and wrote no part."],
  "old-token": ["lost", "ClickHouse took their batch for a repeat of an older one with the same token."],
  "expired-unread": ["lost", "Kafka deleted them before the consumer read them."],
  "no-ledger": ["unknown", "ClickHouse's logs do not decide, and their ids could not be looked up."],
  "short-batch": ["unknown", "Their batch wrote too few rows, and only a look-up of the ids can say which."],
  conflict: ["unknown", "The logs say that they were written, but their ids are not in the table."],
  "maybe-removed": ["unknown", "Rows were deleted from the table since, and they may be among them."],
  "maybe-by-design": ["unknown", "They have no row, but a filter, a view or the table's engine may mean that."],
  "maybe-dead-letter": ["unknown", "They are not in the table, and the dead-letter topic could not be read in full."],
  "shared-id": ["unknown", "A row has their id, but it may belong to another record with the same id."],
  "no-position": ["unknown", "They are not known to be written, and the consumer's position is unknown."],
  "passed-uncommitted": ["unknown", "The consumer seems to have passed over them, but has not committed that yet."],
  doubted: ["unknown", "A sample showed that the logs are not the whole story, and these were not checked."],
  unread: ["unknown", "The logs do not vouch for these offsets, and their records were not read."],
  expired: ["unknown", "The logs do not vouch for these offsets, and Kafka no longer holds them."],
} as const satisfies Record<string, readonly [Bucket, string]>;

export type Fate = keyof typeof FATES;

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
  /** The insert that explains the fate. */
  attempt?: Attempt | null;
  /** Why the logs could not say. */
  blind?: BlindSpot | null;
  letter?: DeadLetter | null;
  misplacement?: Misplacement;
  removal?: Removal;
}

export const bucketOf = (ruling: { fate: Fate }): Bucket => FATES[ruling.fate][0];
export const reasonOf = (ruling: { fate: Fate }): string => FATES[ruling.fate][1];
