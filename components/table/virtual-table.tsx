"use client";

import {
  createSortedRowModel,
  functionalUpdate,
  rowSortingFeature,
  tableFeatures,
  useTable,
  type Column as TableColumn,
  type ColumnDef,
  type RowData,
  type SortingState,
} from "@tanstack/react-table";
import { ArrowDown, ArrowUp, ChevronsUpDown } from "lucide-react";
import {
  Fragment,
  memo,
  useEffect,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
} from "react";
import { useHydrated } from "@/components/ui/hooks";
import { compareKeys, sortKeyOf } from "@/lib/model/sorting";
import type { Column } from "./columns";
import { useDrawnRows } from "./use-drawn-rows";

const FEATURES = tableFeatures({ rowSortingFeature, sortedRowModel: createSortedRowModel() });
const ARIA_SORT = { asc: "ascending", desc: "descending" } as const;
const ICONS = { asc: ArrowUp, desc: ArrowDown, none: ChevronsUpDown };

/** For rows that the server sorts, and hands out a block at a time. */
interface ServerRows<Row> {
  /** Undefined for a row that has not been fetched yet. */
  rowAt: (index: number) => Row | undefined;
  onSight: (first: number, last: number) => void;
  sorting: SortingState;
  onSort: (sorting: SortingState) => void;
  /** Names the rows and their order. When it changes, the table goes back to `startAt`. */
  listKey: string;
  startAt: number;
  busy: boolean;
}

interface Props<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rows: readonly Row[];
  /** Where `rows` are only some. The browser cannot sort them until all are there. */
  total?: number;
  server?: ServerRows<Row>;
  /** About how high a row is. */
  rowPx?: number;
  /** The frame's greatest height, and the font. */
  className?: string;
}

function definitionOf<Row extends RowData>({ id, sortBy }: Column<Row>): ColumnDef<typeof FEATURES, Row> {
  return {
    id,
    accessorFn: (row) => sortBy && sortKeyOf(sortBy(row)),
    // The server's order, which also holds for negative numbers, decimals and 64-bit ids.
    sortFn: (a, b) => compareKeys(a.getValue(id), b.getValue(id)),
    sortUndefined: "last",
  };
}

/** Scrolls inside its own frame, both ways, and draws only the rows in sight. */
export function VirtualTable<Row extends RowData>(props: Props<Row>): ReactNode {
  const { label, columns, rows: data, total: count = data.length, server } = props;
  const { rowPx = 33, className = "max-h-96 text-[13px]" } = props;
  const table = useTable({
    features: FEATURES,
    columns: useMemo(() => columns.map(definitionOf), [columns]),
    data,
    sortDescFirst: false,
    enableMultiSort: false,
    enableSorting: server !== undefined || (data.length === count && count > 1),
    ...(server && {
      manualSorting: true,
      state: { sorting: server.sorting },
      onSortingChange: (change) => {
        server.onSort(functionalUpdate(change, server.sorting));
      },
    }),
  });
  const { onSight, listKey = JSON.stringify(table.state.sorting), startAt = 0, busy = false } = server ?? {};
  const rowAt = server?.rowAt ?? ((index: number) => table.getRowModel().rows[index]?.original);
  const hydrated = useHydrated();
  const frame = useRef<HTMLDivElement>(null);
  const atEnd = useRef(false);
  const [pinned, setPinned] = useState<number | null>(null);
  const { rows, restPx, measure, scrollTo } = useDrawnRows({ frame, count, rowPx, startAt, pinned, onSight });

  useEffect(() => {
    atEnd.current = false;
    if (hydrated) scrollTo(startAt);
  }, [hydrated, scrollTo, startAt, listKey]);

  // Rows grow as they are fetched and measured, so End holds the table there until the reader moves it.
  useLayoutEffect(() => {
    if (atEnd.current) frame.current?.scrollTo({ top: frame.current.scrollHeight });
  });

  function jump(event: KeyboardEvent<HTMLElement>): void {
    atEnd.current = event.key === "End";
    if (!atEnd.current && event.key !== "Home") return;
    event.preventDefault();
    event.currentTarget.scrollTo({ top: atEnd.current ? event.currentTarget.scrollHeight : 0 });
  }

  function letGo(): void {
    atEnd.current = false;
  }

  return (
    <div
      ref={frame}
      role="group"
      aria-label={label}
      tabIndex={0}
      onKeyDown={jump}
      onWheel={letGo}
      onPointerDown={letGo}
      onFocus={({ target }) => {
        const index = target.closest("tr")?.dataset.index;
        setPinned(index === undefined ? null : Number(index));
      }}
      className={`scroll-shadows @container relative scroll-pt-10 overflow-auto rounded-lg border [overflow-anchor:none] ${className}`}
    >
      <table
        aria-label={label}
        aria-rowcount={count + 1}
        aria-busy={busy}
        className="w-full table-fixed border-separate border-spacing-0 text-left"
      >
        <thead>
          <tr aria-rowindex={1}>
            {columns.map((column) => (
              <Heading key={column.id} column={column} sorter={table.getColumn(column.id)} />
            ))}
          </tr>
        </thead>
        <tbody className={busy ? "opacity-60" : undefined}>
          {rows.map(({ index, gapPx }) => (
            <Fragment key={`${listKey} ${index}`}>
              <Gap px={gapPx} />
              <BodyRow columns={columns} row={rowAt(index)} index={index} rowPx={rowPx} measure={measure} />
            </Fragment>
          ))}
          <Gap px={restPx} />
        </tbody>
      </table>
    </div>
  );
}

interface HeadingProps<Row extends RowData> {
  column: Column<Row>;
  sorter: TableColumn<typeof FEATURES, Row> | undefined;
}

function Heading<Row extends RowData>({ column: { header, width, numeric }, sorter }: HeadingProps<Row>): ReactNode {
  const hydrated = useHydrated();
  const order = sorter?.getIsSorted() || undefined;
  const Icon = ICONS[order ?? "none"];
  return (
    <th
      scope="col"
      aria-sort={order && ARIA_SORT[order]}
      style={{ width }}
      className="bg-sunken text-muted aria-[sort]:text-ink sticky top-0 z-1 p-0 text-xs font-semibold"
    >
      <button
        type="button"
        disabled={!hydrated || !sorter?.getCanSort()}
        onClick={sorter?.getToggleSortingHandler()}
        className={`enabled:hover:text-ink group flex min-h-9 w-full items-center gap-1 rounded-md px-3 py-1 text-left wrap-anywhere -outline-offset-2 ${numeric ? "flex-row-reverse" : ""}`}
      >
        {header || <span className="sr-only">Unnamed column</span>}
        <Icon aria-hidden className={`size-3 shrink-0 group-disabled:invisible ${order ? "" : "opacity-60"}`} />
      </button>
    </th>
  );
}

function Gap({ px }: { px: number }): ReactNode {
  return px > 0 && <tr aria-hidden style={{ height: px }} />;
}

interface RowProps<Row> {
  columns: readonly Column<Row>[];
  row: Row | undefined;
  index: number;
  rowPx: number;
  measure: ((row: HTMLElement | null) => void) | undefined;
}

const CELL = "border-t px-3 py-1.5 align-top wrap-anywhere";

function PlainRow<Row>({ columns, row, index, rowPx, measure }: RowProps<Row>): ReactNode {
  return (
    <tr ref={measure} data-index={index} aria-rowindex={index + 2}>
      {row === undefined ? (
        <td colSpan={columns.length} style={{ height: rowPx }} className={`${CELL} text-muted`}>
          Not loaded yet
        </td>
      ) : (
        columns.map(({ id, cell, numeric }) => (
          <td key={id} className={numeric ? `${CELL} text-right tabular-nums` : CELL}>
            {cell(row, index)}
          </td>
        ))
      )}
    </tr>
  );
}

/** Each step of a scroll renders the table again, and most of its rows are the same. */
const BodyRow = memo(PlainRow) as typeof PlainRow;
