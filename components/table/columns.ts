import type { ReactNode } from "react";
import type { PlanRange } from "@/lib/model/plan";
import type { SortValue } from "@/lib/model/sorting";
import { formatCount } from "@/lib/wording/count";

export interface Column<Row, Id extends string = string> {
  id: Id;
  header: string;
  /** A CSS length. Widths are fixed, or the columns would shift as rows come and go. */
  width: string;
  numeric?: boolean;
  /** Left out where the server sorts. */
  sortBy?: (row: Row) => SortValue;
  cell: (row: Row, index: number) => ReactNode;
}

export function offsetColumn<Id extends string>(id: Id, header: string): Column<Record<Id, string>> {
  return { id, header, width: "8rem", numeric: true, sortBy: (row) => row[id], cell: (row) => row[id] };
}

export function countColumn<Id extends string>(id: Id, header: string, width: string): Column<Record<Id, number>> {
  return { id, header, width, numeric: true, sortBy: (row) => row[id], cell: (row) => formatCount(row[id]) };
}

/** The rows of one partition are in the order of their `offset`. */
export function partitionColumn<Id extends string>(offset: Id): Column<Record<Id, string> & { partition: number }> {
  return {
    id: "partition",
    header: "Partition",
    width: "6rem",
    numeric: true,
    sortBy: (row) => [row.partition, row[offset]],
    cell: ({ partition }) => partition,
  };
}

export const TOPIC_COLUMN: Column<{ topic?: string }> = {
  id: "topic",
  header: "Topic",
  width: "14rem",
  sortBy: ({ topic = "" }) => topic,
  cell: ({ topic }) => topic,
};

type CountedSpan = Pick<PlanRange, "partition" | "firstOffset" | "lastOffset" | "records">;

/** The first columns of every table whose rows are runs of offsets. */
export const SPAN_COLUMNS: readonly Column<CountedSpan>[] = [
  partitionColumn("firstOffset"),
  offsetColumn("firstOffset", "First offset"),
  offsetColumn("lastOffset", "Last offset"),
  countColumn("records", "Records", "6rem"),
];
