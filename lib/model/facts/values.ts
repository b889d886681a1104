import type { HopId } from "../stage";
import type { Place, TopicRecord } from "./records";

/** `zeroed`: text that is no number became 0. `defaulted`: the record has a value, or `absent` has no such field. */
export type AlterationKind = "wrapped" | "cut" | "zeroed" | "defaulted" | "absent";

/** Rows that hold another value than their records in one column, for one cause. */
export interface Alteration {
  /** The hop to the table that has them, where that is after the one in which the run found the records. */
  hop?: HopId;
  column: string;
  type: string;
  kind: AlterationKind;
  count: number;
  /** The timestamp of the first such record that was seen, which may be from before the window. */
  sinceMs: number;
  /** A field that came when the column's own went. */
  successor: string | null;
  /** Masked where the pipeline says so. `sent` is null where the record has no such field. */
  examples: (Place & { sent: string | null; stored: string })[];
  evidence: string[];
}

export interface ValuesCompared {
  records: number;
  /** Columns whose values differ from their fields' in other ways, as where the writer converts them. */
  converted: string[];
  alterations: Alteration[];
  altered: Set<TopicRecord>;
}
