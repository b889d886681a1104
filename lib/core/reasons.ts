import type { Bucket } from "@/lib/model/accounting";

/** How a record of the source can end up at the mirror. */
const MIRROR_REASONS = {
  copied: ["present", "On the target, with the same timestamp and content."],
  "copied-restamped": ["present", "On the target, with the same content and a later timestamp."],
  uncopied: ["pending", "The mirror has not copied this far yet."],
  "just-copied": ["pending", "Copied while this run was under way."],
  "compacted-on-target": ["byDesign", "The target is compacted, and has a later record or no need of a tombstone."],
  "left-on-source": ["byDesign", "The pipeline's `skips` says that the mirror leaves it out."],
  "maybe-left-on-source": [
    "unknown",
    "Not on the target, and no record with the same headers is. If a Filter transform is meant to drop it, name it in `skips`.",
  ],
  "mirror-skipped": ["lost", "Not on the target, though records before and after it are."],
  "maybe-expired-on-target": ["unknown", "Not on the target, which has deleted its oldest records."],
  "maybe-before-mirror": ["unknown", "Not on the target, and no earlier record is: the mirror may have begun later."],
  "maybe-compacted-on-target": ["unknown", "Not on the target, whose compaction may have removed it."],
  "maybe-changed": ["unknown", "No equal record is on the target, but others are where it would be."],
  "maybe-restamped": ["unknown", "Not found on the target, which stamps records with its own time."],
  "not-compared": ["unknown", "Not enough of the two topics could be read to compare them here."],
} as const satisfies Record<string, readonly [Bucket, string]>;

export type MirrorReason = keyof typeof MIRROR_REASONS;

/** How a row of a canal message can end up. */
const INDEX_REASONS = {
  "document-found": ["present", "The index has the document."],
  "change-shown": ["present", "The document shows the update."],
  "document-deleted": ["byDesign", "A DELETE, and the document is gone."],
  "deleted-later": ["byDesign", "A later DELETE took the document."],
  "changed-again": ["byDesign", "The document shows a later row that changed the same columns again."],
  "inserted-again": ["byDesign", "A DELETE that a new INSERT followed."],
  "not-copied": ["byDesign", "The update changed no column that the adapter copies."],
  "other-table": ["byDesign", "Of another table than the one that the index follows."],
  "document-absent": ["lost", "The adapter went past, and the index has no document."],
  "document-stale": ["lost", "The adapter went past, and the document still has the old value."],
  "document-kept": ["lost", "The adapter went past the DELETE, and the document is still there."],
  "document-orphaned": ["lost", "The update changed the row's id, and a document is still there under the old one."],
  "other-document": ["unknown", "A document has the id, but not the values that were inserted."],
  "later-unshown": ["unknown", "A later INSERT replaced the row, and the document does not plainly show either."],
  packet: ["unknown", "A message in canal's binary format, whose rows cannot be read."],
  "not-flat": ["unknown", "Not a canal flat message."],
  "message-unread": ["unknown", "The message was not read, or Kafka no longer holds it."],
  "unsure-table": ["unknown", "It is not known which of the topic's tables the index follows."],
  "no-id": ["unknown", "The row has no one column to take the document's id from."],
  "masked-id": ["unknown", "The row's id is in a masked column."],
  "document-unread": ["unknown", "The document could not be looked up."],
  "no-field": ["unknown", "The document is there, but no changed column could be found in it."],
  "other-value": ["unknown", "The document has a value that is not plainly the old one or the new one."],
  "later-unread": ["unknown", "The document is not as the row left it, and a later row that was not read may be why."],
  "later-in-flight": [
    "unknown",
    "The document is not as the row left it, and a row that is not yet committed may be why.",
  ],
  unordered: ["unknown", "Rows of this id are in several partitions, and their order is not known."],
} as const satisfies Record<string, readonly [Bucket, string]>;

/** Every way that a record can end up, with its bucket and a sentence that fits one record or many. */
export const REASONS = {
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
  "maybe-copied": [
    "unknown",
    "Written, but the table has got parts since that no logged insert made, which may hold the row again.",
  ],
  "maybe-routed": ["unknown", "An insert that names the offset may be another topic's, by a router that was not seen."],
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
  unread: ["unknown", "The logs show no insert of these offsets, and their records were not read."],
  expired: ["unknown", "The logs show no insert of these offsets, and Kafka no longer holds them."],
  ...MIRROR_REASONS,
  ...INDEX_REASONS,
} as const satisfies Record<string, readonly [Bucket, string]>;

export type Reason = keyof typeof REASONS;
export type ReasonIn<B extends Bucket> = { [F in Reason]: (typeof REASONS)[F][0] extends B ? F : never }[Reason];
