import { stringify } from "csv-stringify/sync";

export type Cell = string | number | null;

// What a spreadsheet takes for the start of a formula, with the full-width forms that some of them convert.
const FORMULA = /^\s*[=+\-@＝＋－＠]|^[\t\r]/;
// The reader of ids takes one layer of quotes off, so a value with quotes of its own needs another.
const QUOTED = /^\s*['"“‘]/;
const INTEGER = /^-?\d+$/;

/** CSV that a spreadsheet can open without running anything in it. Whole numbers keep every digit, unadorned. */
export function toCsv(headings: readonly string[], rows: readonly (readonly Cell[])[]): string {
  // Spreadsheets in some locales split at semicolons, which would start a new cell in the middle of a value.
  return stringify(
    [headings, ...rows].map((row) => row.map(defuse)),
    { quoted_match: /[;\t\r]/ },
  );
}

/** The usual guard is one leading apostrophe. A pair does the same, and the reader of ids takes it off again. */
function defuse(cell: Cell): Cell {
  if (typeof cell !== "string" || INTEGER.test(cell)) return cell;
  return FORMULA.test(cell) || QUOTED.test(cell) ? `'${cell}'` : cell;
}
