import { formatCount } from "@/lib/wording/count";
import type { SortableColumn } from "./column";

interface CountedSpan {
  partition: number;
  firstOffset: string;
  lastOffset: string;
  records: number;
}

const offsetColumn = (id: "firstOffset" | "lastOffset", header: string): SortableColumn<CountedSpan> => ({
  id,
  header,
  width: "8rem",
  numeric: true,
  sortBy: (span) => span[id],
  cell: (span) => span[id],
});

/** The first columns of every table whose rows are runs of offsets. */
export const SPAN_COLUMNS: readonly SortableColumn<CountedSpan>[] = [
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
