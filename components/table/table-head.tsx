import { ArrowDown, ArrowUp, ChevronsUpDown } from "lucide-react";
import type { ReactNode } from "react";
import { useHydrated } from "@/components/ui/use-hydrated";
import type { Sort } from "@/lib/model/sorting";
import { nextSort, type Column } from "./column";

const ARIA_SORT = { asc: "ascending", desc: "descending" } as const;
const ICONS = { asc: ArrowUp, desc: ArrowDown, none: ChevronsUpDown };

interface Props<Id extends string> {
  columns: readonly Column<never, Id>[];
  sort: Sort<Id> | null;
  /** Absent while the rows cannot be sorted. */
  onSort: ((sort: Sort<Id> | null) => void) | undefined;
}

export function TableHead<Id extends string>({ columns, sort, onSort }: Props<Id>): ReactNode {
  const hydrated = useHydrated();
  return (
    <thead>
      <tr aria-rowindex={1}>
        {columns.map(({ id, header, width, numeric }) => {
          const order = sort?.column === id ? sort.order : undefined;
          const Icon = ICONS[order ?? "none"];
          return (
            <th
              key={id}
              scope="col"
              aria-sort={order && ARIA_SORT[order]}
              style={{ width }}
              className="bg-sunken text-muted aria-[sort]:text-ink sticky top-0 z-1 p-0 text-xs font-semibold"
            >
              <button
                type="button"
                disabled={!hydrated || !onSort}
                onClick={() => onSort?.(nextSort(sort, id))}
                className={`enabled:hover:text-ink group flex min-h-9 w-full items-center gap-1 rounded-md px-3 py-1 text-left wrap-anywhere -outline-offset-2 ${numeric ? "flex-row-reverse" : ""}`}
              >
                {header || <span className="sr-only">Unnamed column</span>}
                <Icon aria-hidden className={`size-3 shrink-0 group-disabled:invisible ${order ? "" : "opacity-60"}`} />
              </button>
            </th>
          );
        })}
      </tr>
    </thead>
  );
}
