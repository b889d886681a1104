import { CsvError, parse } from "csv-parse/sync";
import { InputError } from "../errors";
import { hasColumns, type Wanted } from "./columns";
import { MAX_ROWS, tooManyRows } from "./limits";

export interface Row {
  line: number;
  cells: string[];
}

/** How far down a header is looked for. */
export const HEAD_ROWS = 50;

// Room for the most UUIDs on one line, each in quotes.
const LONGEST_LINE = 5_000_000;
const LONGEST_HEAD_LINE = 20_000;
// Some are empty, and a quoted value may take several.
const MOST_LINES = 2 * MAX_ROWS;

const hasTooManyCells = (line: string): boolean =>
  line.length > MAX_ROWS && line.split(/[\t;,|]/, MAX_ROWS + 1).length > MAX_ROWS;

const DELIMITERS = ["\t", ";", ","];
// The rules and row counts that psql and mysql print around a table.
const DECORATION = /^([-+=| ]{3,}|\(\d+ rows?\)|\d+ rows? in set.*)$/;

/** Splits delimited text into rows, leaving out those with nothing in them. */
export function readRows(text: string, wanted: Wanted): Row[] {
  // Excel reads the delimiter from a first line such as "sep=;".
  const declared = /^"?sep=(.)"?\n/i.exec(text)?.[1];
  const lines = text
    .split("\n")
    .map((line, index) => ((declared && index === 0) || DECORATION.test(line.trim()) ? "" : line));
  const filled = lines.filter((line) => line.trim() !== "");
  // The parser is slow on rows of uneven length. A line with a whole number of quoted values is mostly a row of its own.
  const isRow = (line: string): boolean => /[^\s;,|]/.test(line) && line.split('"', 1001).length % 2 === 1;
  const hasTooManyRows = (): boolean => filled.length > MAX_ROWS && filled.filter(isRow).length > MAX_ROWS;
  if (lines.length > MOST_LINES || hasTooManyRows() || filled.some(hasTooManyCells)) throw tooManyRows();
  const long = lines.findIndex((line) => line.length > LONGEST_LINE);
  if (long >= 0) throw new InputError(`Line ${long + 1} is over 5 million characters. Give one id a line.`);
  const head = filled.slice(0, HEAD_ROWS).map((line) => line.slice(0, LONGEST_HEAD_LINE));
  const delimiter = declared ? [declared] : chooseDelimiter(head, wanted);

  const rows: Row[] = [];
  let line = 1;
  try {
    parse(lines.join("\n"), {
      delimiter,
      record_delimiter: "\n",
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      on_record: (record, { lines: lastLine }) => {
        const cells = record.map(unwrap);
        if (cells.some(Boolean)) rows.push({ line, cells });
        if (rows.length > MAX_ROWS) throw tooManyRows();
        line = lastLine + 1;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw new InputError(`Line ${line} has a quote that is not closed, or text after one. Mend or remove the quote.`);
  }
  return rows;
}

function chooseDelimiter(head: string[], wanted: Wanted): string[] {
  const split = (line: string, delimiter: string) =>
    line.replace(/"[^"]*"/g, (quoted) => quoted.replaceAll(delimiter, " ")).split(delimiter);
  const splitsHeader = (delimiter: string) =>
    head.some((line) => line.includes(delimiter) && hasColumns(split(line, delimiter).map(unwrap), wanted));
  // A bar counts only with a header to vouch for it, since ids such as "tenant|7" are common.
  const byHeader = [...DELIMITERS, "|"].find(splitsHeader);
  if (byHeader) return [byHeader];
  const byMajority = DELIMITERS.find(
    (delimiter) => head.filter((line) => split(line, delimiter).length > 1).length * 2 > head.length,
  );
  // In a single column every delimiter still splits, so that a stray "2;3" is noticed instead of taken for one id.
  return byMajority ? [byMajority] : DELIMITERS;
}

/** Takes off what protects a value: ="007" and '007 from spreadsheets, and the quotes of SQL, Markdown and word processors. */
function unwrap(cell: string): string {
  const value = cell.replace(/[\u200B\u200E\u200F]/g, "").trim();
  const inner = /^(?:=?"(.*)"|'(.*)'|[“‘](.*)[”’]|`(.*)`|'(\d+))$/.exec(value);
  return inner ? inner.slice(1).join("").trim() : value;
}
