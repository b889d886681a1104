import type { ReactNode } from "react";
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

interface CountedSpan {
  partition: number;
  firstOffset: string;
  lastOffset: string;
  records: number;
}

const offsetColumn = (id: "firstOffset" | "lastOffset", header: string): Column<CountedSpan> => ({
  id,
  header,
  width: "8rem",
  numeric: true,
  sortBy: (span) => span[id],
  cell: (span) => span[id],
});

/** The first columns of every table whose rows are runs of offsets. */
export const SPAN_COLUMNS: readonly Column<CountedSpan>[] = [
  {
    id: "partition",
    header: "Partition",
    width: "6rem",
    numeric: true,
    sortBy: ({ partition, firstOffset }) => [partition, firstOffset],
    cell: ({ partition }) => partition,
  },
  offsetColumn("firstOffset", "First offset"),
  offsetColumn("lastOffset", "Last offset"),
  {
    id: "records",
    header: "Records",
    width: "6rem",
    numeric: true,
    sortBy: ({ records }) => records,
    cell: ({ records }) => formatCount(records),
  },
];
