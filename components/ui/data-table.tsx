import { ChevronRight } from "lucide-react";
import type { ReactNode, SyntheticEvent } from "react";

const SHORT_CELL_CHARS = 56;

interface Props {
  label: string;
  columns: readonly string[];
  rows: readonly (readonly (string | null)[])[];
}

/** Raw values, as text. It scrolls inside its own frame, both ways. */
export function DataTable({ label, columns, rows }: Props): ReactNode {
  return (
    <div
      role="group"
      aria-label={label}
      tabIndex={0}
      className="@container relative max-h-96 overflow-auto rounded-lg border"
    >
      <table className="w-full border-separate border-spacing-0 text-left font-mono text-xs">
        <thead>
          <tr>
            {columns.map((column, index) => (
              <th
                key={index}
                scope="col"
                className="bg-sunken text-muted sticky top-0 z-1 px-3 py-2 font-semibold whitespace-nowrap"
              >
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="[&_td]:border-t [&_td]:px-3 [&_td]:py-1.5 [&_td]:align-top [&_td]:whitespace-pre">
          {rows.map((row, rowIndex) => (
            <tr key={rowIndex}>
              {row.map((value, index) => (
                <td key={index}>
                  <Cell value={value} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Cell({ value }: { value: string | null }): ReactNode {
  if (value === null) return <i className="text-muted">null</i>;
  if (value.length <= SHORT_CELL_CHARS && !value.includes("\n")) return value;
  return (
    <details className="group scroll-mx-3 scroll-mt-10" onToggle={showIfOpened}>
      <summary className="flex w-max items-center gap-1 rounded-xs">
        <ChevronRight aria-hidden className="text-muted size-3.5 shrink-0 group-open:rotate-90" />
        {value.slice(0, SHORT_CELL_CHARS).split("\n")[0]}…
      </summary>
      <div className="bg-sunken my-1.5 w-[calc(100cqw-1.5rem)] rounded-md p-2 wrap-anywhere whitespace-pre-wrap">
        {value}
      </div>
    </details>
  );
}

/** An opened cell is as wide as the frame, and usually starts far to its right. */
function showIfOpened({ currentTarget: cell }: SyntheticEvent<HTMLDetailsElement>): void {
  if (cell.open) cell.scrollIntoView({ block: "nearest", inline: "start" });
}
