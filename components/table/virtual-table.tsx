import {
  Fragment,
  memo,
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type ReactNode,
} from "react";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { Sort } from "@/lib/model/sorting";
import type { Column } from "./column";
import { TableHead } from "./table-head";
import { useDrawnRows } from "./use-drawn-rows";

export interface TableLook {
  label: string;
  /** About how high a row is. */
  rowPx?: number;
  /** The frame's greatest height, and the font. */
  className?: string;
}

interface Props<Row, Id extends string> extends TableLook {
  columns: readonly Column<Row, Id>[];
  count: number;
  /** Undefined for a row that has not been fetched yet. */
  rowAt: (index: number) => Row | undefined;
  sort: Sort<Id> | null;
  onSort: ((sort: Sort<Id> | null) => void) | undefined;
  /** Names the rows and their order. When it changes, the table goes back to `startAt`. */
  listKey: string;
  startAt?: number;
  busy?: boolean;
  onSight?: (first: number, last: number) => void;
}

/** Scrolls inside its own frame, both ways, and draws only the rows in sight. */
export function VirtualTable<Row, Id extends string>(props: Props<Row, Id>): ReactNode {
  const { label, columns, count, rowAt, sort, onSort, listKey, onSight } = props;
  const { rowPx = 33, className = "max-h-96 text-[13px]", startAt = 0, busy = false } = props;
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
      className={`@container relative scroll-pt-10 overflow-auto rounded-lg border [overflow-anchor:none] ${className}`}
    >
      <table
        aria-label={label}
        aria-rowcount={count + 1}
        aria-busy={busy}
        className="w-full table-fixed border-separate border-spacing-0 text-left"
      >
        <TableHead columns={columns} sort={sort} onSort={onSort} />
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
