import type { RowChange } from "@/lib/model/facts/records";
import { groupBy } from "@/lib/model/grouping";
import type { Columns } from "./flat-message";

export interface Lifecycle extends Pick<RowChange, "kind" | "stamp"> {
  id: string;
  partition: number;
  /** Null where the row's values were not kept. */
  data: Columns | null;
}

export const compareStamps = (
  { stamp: a }: Pick<RowChange, "stamp">,
  { stamp: b }: Pick<RowChange, "stamp">,
): number => (a && b ? a[0] - b[0] || a[1] - b[1] : 0);

/** Each INSERT that follows a DELETE of its id, with the deleted row's values. A partition's rows must be in order. */
export function reinsertsIn<Row extends Lifecycle>(rows: Row[]): Map<Row, Columns> {
  const deleted = new Set(rows.flatMap(({ kind, id }) => (kind === "delete" ? [id] : [])));
  const turns = rows.filter(({ kind, id }) => kind !== "update" && deleted.has(id));
  const pairs = new Map<Row, Columns>();
  for (const own of groupBy(turns, ({ id }) => id).values()) {
    if (own.some(({ partition }) => partition !== own[0]?.partition)) own.sort(compareStamps);
    for (const [index, row] of own.entries()) {
      const before = own[index - 1];
      if (row.kind === "insert" && row.data && before?.kind === "delete" && before.data) pairs.set(row, before.data);
    }
  }
  return pairs;
}
