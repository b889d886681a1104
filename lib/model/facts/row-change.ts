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
