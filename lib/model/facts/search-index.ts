import type { TopicRecord } from "./records";

export interface Doubt {
  reason: string;
  remedy: string;
}

export type Wipe = "TRUNCATE" | "DROP";

export interface IndexField {
  type: string;
  /** Whether the index takes a document whatever this field holds. */
  lenient: boolean;
  format: string | null;
}

export interface IndexShape {
  /** What the configured name stands for. None where there is no such index. */
  indices: string[];
  /** By dotted path. */
  fields: Map<string, IndexField>;
  source: "whole" | "filtered" | "off";
  routed: boolean;
}

export interface MappingConflict {
  column: string;
  field: string;
  type: string;
  /**
   * `misfit`: the field cannot take the value. `json-text`: an object field gets JSON as text, and no document shows
   * that the adapter parses it. `object`: an object field with nothing against it but that a column feeds it.
   */
  kind: "misfit" | "json-text" | "object";
  rows: number;
  /** The value is null where fields are masked. */
  first: { partition: number; offset: bigint; id: string | null; value: string | null } | null;
}

export interface DocumentsRead {
  lookedUp: number;
  found: number;
  /** Why the look-up says nothing of the rows, whatever it found. */
  doubt: Doubt | null;
  /** Why some ids got no answer. */
  failure: Doubt | null;
  /** Why rows may follow the window that were not read. */
  laterUnread: Doubt | null;
  /** The group's commits after the look-up, where a DELETE was in flight before it. */
  laterCommits: Map<number, bigint>;
  /** As `database.table`, of all the messages that were read. */
  tables: string[];
  conflicts: MappingConflict[];
  /** Each UPDATE that changed an id, and the DELETE of the old id that it amounts to. That one is not a row. */
  moves: { update: TopicRecord; removal: TopicRecord }[];
  /** The window's statements that removed all of the table's rows. */
  wipes: { statement: Wipe; table: string }[];
}
