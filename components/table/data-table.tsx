"use client";

import { ChevronRight } from "lucide-react";
import { useId, useMemo, type ReactNode, type SyntheticEvent } from "react";
import { cut } from "@/lib/wording/count";
import type { Column } from "./columns";
import { VirtualTable } from "./virtual-table";

const SHORT_CELL_CHARS = 56;
/** Chinese, Japanese, Korean and emoji take about two cells of a monospaced font. */
const WIDE_CHARACTER = /[\u{2e80}-\u{10ffff}]/gu;

type Row = readonly (string | null)[];

interface Props {
  label: string;
  columns: readonly string[];
  rows: readonly Row[];
  /** For a column that shows its values in other words than it sorts them by. */
  show?: (value: string, column: number) => string;
}

/** Raw values, as text. */
export function DataTable({ label, columns: names, rows, show }: Props): ReactNode {
  const id = useId();
  const columns = useMemo(
    () =>
      names.map((header, column): Column<Row> => {
        const sortBy = (row: Row): string | null => row[column] ?? null;
        const textOf = (row: Row): string | null => {
          const value = sortBy(row);
          return value !== null && show ? show(value, column) : value;
        };
        const widest = rows.reduce((most, row) => Math.max(most, cellsFor(textOf(row))), cellsFor(header) + 3);
        return {
          id: String(column),
          header,
          width: `calc(${widest + 1}ch + 1.5rem)`,
          sortBy,
          cell: (row, index) => <Cell value={textOf(row)} group={`${id}${index}`} />,
        };
      }),
    [id, names, rows, show],
  );
  return (
    <VirtualTable
      label={label}
      columns={columns}
      rows={rows}
      rowPx={29}
      className="max-h-96 font-mono text-xs whitespace-pre-wrap"
    />
  );
}

const isShort = (value: string): boolean => value.length <= SHORT_CELL_CHARS && !value.includes("\n");
const startOf = (value: string): string => cut(value, SHORT_CELL_CHARS).split("\n")[0] ?? "";

function cellsFor(value: string | null): number {
  const text = value ?? "null";
  return startOf(text).replace(WIDE_CHARACTER, "xx").length + (isShort(text) ? 0 : 4);
}

/** Only one cell of a `group` is open at a time, since each spreads under its neighbours. */
function Cell({ value, group }: { value: string | null; group: string }): ReactNode {
  if (value === null) return <i className="text-muted">null</i>;
  if (isShort(value)) return value;
  return (
    <details name={group} className="group scroll-mx-3" onToggle={showIfOpened}>
      <summary className="flex w-fit items-center gap-1 rounded-xs">
        <ChevronRight aria-hidden className="text-muted size-3.5 shrink-0 group-open:rotate-90" />
        {startOf(value)}…
      </summary>
      <div className="bg-sunken my-1.5 w-[calc(100cqw-1.5rem)] rounded-md p-2">{value}</div>
    </details>
  );
}

/** An opened cell is as wide as the frame, and usually starts far to its right. */
function showIfOpened({ currentTarget: cell }: SyntheticEvent<HTMLDetailsElement>): void {
  if (cell.open) cell.scrollIntoView({ block: "nearest", inline: "start" });
}
