import type { Bucket } from "@/lib/model/accounting";

/** How a row of a canal message can end up. */
export const INDEX_FATES = {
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
