import { useMemo, useState, type ReactNode } from "react";
import { sortedBy, type Sort } from "@/lib/model/sorting";
import type { SortableColumn } from "./column";
import { VirtualTable, type TableLook } from "./virtual-table";

interface Props<Row> extends TableLook {
  /** Keep it the same from one render to the next, or the rows are sorted anew. */
  columns: readonly SortableColumn<Row>[];
  rows: readonly Row[];
  /** Where `rows` are only the first ones so far. They cannot be sorted until all are there. */
  total?: number;
}

/** A table whose rows the browser holds, and sorts. */
export function SortableTable<Row>({ columns, rows, total = rows.length, ...look }: Props<Row>): ReactNode {
  const [sort, setSort] = useState<Sort | null>(null);
  const shown = useMemo(() => {
    const column = columns.find(({ id }) => id === sort?.column);
    return sort && column ? sortedBy(rows, column.sortBy, sort.order) : rows;
  }, [columns, rows, sort]);
  return (
    <VirtualTable
      {...look}
      columns={columns}
      count={total}
      rowAt={(index) => shown[index]}
      sort={sort}
      onSort={rows.length === total && total > 1 ? setSort : undefined}
      listKey={sort ? `${sort.column} ${sort.order}` : ""}
    />
  );
}
