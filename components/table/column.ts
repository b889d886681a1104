import type { ReactNode } from "react";
import type { Sort, SortValue } from "@/lib/model/sorting";

export interface Column<Row, Id extends string = string> {
  id: Id;
  header: string;
  /** A CSS length. Widths are fixed, or the columns would shift as rows come and go. */
  width: string;
  numeric?: boolean;
  cell: (row: Row, index: number) => ReactNode;
}

export interface SortableColumn<Row> extends Column<Row> {
  sortBy: (row: Row) => SortValue;
}

/** Ascending, descending, then the order in which the rows came. */
export function nextSort<Id extends string>(current: Sort<Id> | null, column: Id): Sort<Id> | null {
  if (current?.column !== column) return { column, order: "asc" };
  return current.order === "asc" ? { column, order: "desc" } : null;
}
