import { InputError, quote } from "../errors";
import { findColumns, fold, hasColumns, LONGEST_HEADING, noSuchColumn, type Wanted } from "./columns";
import { MAX_ROWS, tooManyRows } from "./limits";
import { readSqlList, withoutMarkers } from "./lists";
import { HEAD_ROWS, readRows, type Row } from "./rows";
import { asWhole, checkColumn, checkNumberIntact, type IdRow, IF_IT_IS_AN_ID, type Shape, shapeOf } from "./values";

const ID_WORD = /(^|[\s_.-])(ids?|identifiers?|[ug]uids?|keys?|numbers?|no\.?|ref|reference)$/i;

interface Layout {
  /** The index of the header among the rows, or -1. */
  header: number;
  columns: number[];
}

/**
 * Ids from a list or a delimited table. A header taken for an id would be reported as a missing record, and an id
 * taken for a header would never be checked, so a first row that could be either is refused.
 */
export function readTable(text: string, wanted: Wanted): IdRow[] {
  const rows =
    readSqlList(text, wanted.names.length) ?? spreadSingleLine(readRows(withoutMarkers(text), wanted), wanted);
  if (rows.length === 0) return [];
  const { header, columns } = findLayout(rows, wanted);
  const headings = rows[header]?.cells;
  // Files that were joined repeat their header.
  const body = rows.slice(header + 1).filter(({ cells }) => cells.join("\t") !== headings?.join("\t"));
  const width = (headings ?? body[0]?.cells)?.length ?? 0;
  for (const row of body) checkWidth(row, width);

  for (const column of columns) {
    makeWhole(body, column);
    const shapes = usualShapes(body, column);
    if (headings) checkTitles(rows.slice(0, header), body, column);
    else if (body[0]) checkFirstIsId(body[0], column, shapes, wanted);
  }
  const ids = body.map(({ line, cells }): IdRow => ({
    where: `Line ${line}`,
    parts: columns.map((i) => cells[i] ?? ""),
  }));
  for (const part of columns.keys()) checkColumn(ids, part);
  const [first] = ids;
  if (first && !headings && first.parts.every((part) => /^\D+$/.test(part))) first.mayBeHeading = true;
  return ids;
}

/** Not beside a 1.5, where 1.0 is an id as it stands. */
function makeWhole(body: Row[], column: number): void {
  if (body.some(({ cells }) => /^-?\d+\.0*[1-9]/.test(cells[column] ?? ""))) return;
  for (const { cells } of body) cells[column] = asWhole(cells[column] ?? "");
}

/** Ids pasted on one line, as from an IN list. */
function spreadSingleLine(rows: Row[], wanted: Wanted): Row[] {
  const [row] = rows;
  if (!row || rows.length > 1 || wanted.explicit || wanted.names.length > 1) return rows;
  const values = row.cells
    .join(" ")
    .trim()
    .split(/\s+/, MAX_ROWS + 1);
  if (values.length > MAX_ROWS) throw tooManyRows();
  const shapes = new Set(values.map(asWhole).map(shapeOf));
  return shapes.size === 1 && !shapes.has("word") ? values.map((value) => ({ line: row.line, cells: [value] })) : rows;
}

function findLayout(rows: Row[], wanted: Wanted): Layout {
  const head = rows.slice(0, HEAD_ROWS);
  const numbers = wanted.names.map(([name = ""]) => (wanted.explicit && /^[1-9]\d*$/.test(name) ? Number(name) : 0));
  if (numbers.every(Boolean)) {
    const columns = numbers.map((number) => number - 1);
    return withLikelyHeader(rows, columns);
  }
  const header = head.findIndex(({ cells }) => hasColumns(cells, wanted));
  const named = head[header];
  if (named) return { header, columns: findColumns(named.cells, wanted, `Line ${named.line}`) };

  const filled = new Set(rows.flatMap(({ cells }) => cells.flatMap((cell, index) => (cell ? [index] : []))));
  const columns = [...filled].sort((a, b) => a - b);
  if (!wanted.explicit && columns.length === wanted.names.length) {
    // Several columns under headings of their own could be in any order, so those must be named.
    return columns.length === 1 ? withLikelyHeader(rows, columns) : { header: -1, columns };
  }
  const widthOf = (row: Row) => row.cells.filter(Boolean).length;
  const widest = head.reduce((best, row) => (widthOf(row) > widthOf(best) ? row : best));
  // An unquoted 1,79E+18 looks like two columns.
  checkNumberIntact(/^\d,\d+e\+\d+$/i.exec(widest.cells.join(","))?.[0] ?? "", `Line ${widest.line}`);
  const fix = "Set the id column to the heading, or the number from 1, of the column that holds the ids.";
  throw noSuchColumn(widest.cells, wanted, `Line ${widest.line}`, fix);
}

/** Finds a header that the config does not name, such as "Order ID" over a column of numbers. */
function withLikelyHeader(rows: Row[], columns: number[]): Layout {
  const header = rows.slice(0, HEAD_ROWS).findLastIndex(({ cells }) =>
    columns.every((column) => {
      const cell = cells[column] ?? "";
      // Among plain words, NO may be Norway.
      const mayBeId =
        /^\p{L}{2,3}$/u.test(cell) && shapeOf(rows.at(-1)?.cells[column] ?? "") === "word" && rows.length > 1;
      return (
        isIdHeading(cell) && !mayBeId && rows.slice(-2).some((row) => !isIdHeading(row.cells[column] ?? "") || !rows[1])
      );
    }),
  );
  return { header, columns };
}

function isIdHeading(cell: string): boolean {
  return (
    cell.length <= LONGEST_HEADING &&
    !/\d/.test(cell) &&
    ID_WORD.test(cell.replace(/(?<=^\p{L}?\p{Ll}{3,})(?=I[dD]s?$|Key$|No$|Number$)/u, " "))
  );
}

/** The shapes in the later half of a column, which no title or header reaches. */
function usualShapes(body: Row[], column: number): Set<Shape> {
  return new Set(body.slice(Math.floor(body.length / 2)).map(({ cells }) => shapeOf(cells[column] ?? "")));
}

function checkWidth({ line, cells }: Row, width: number): void {
  if (!cells.slice(width).some(Boolean)) return;
  checkNumberIntact(cells.join(","), `Line ${line}`);
  throw new InputError(
    `Line ${line}: ${quote(cells.join(","))} has more columns than the table's first line. ` +
      "Put quotes around a value that holds the delimiter, and remove any title above a table that has no header.",
  );
}

function checkTitles(titles: Row[], body: Row[], column: number): void {
  const shapes = usualShapes(body, column);
  for (const { line, cells } of titles) {
    const value = cells[column] ?? "";
    const shape = shapeOf(value);
    const fitsTable = cells.length === (body[0]?.cells.length ?? cells.length);
    const looksLikeId = shape === "integer" || shape === "uuid" || (shape !== "phrase" && shapes.has(shape));
    if (value === "" || !fitsTable || !looksLikeId) continue;
    throw new InputError(
      `Line ${line}: ${quote(value)} looks like an id, but a header comes after it. ` +
        `Remove the line if it is a title, or move the header to the top. ${IF_IT_IS_AN_ID}`,
    );
  }
}

function checkFirstIsId({ line, cells }: Row, column: number, shapes: Set<Shape>, wanted: Wanted): void {
  const value = cells[column] ?? "";
  checkNumberIntact(value, `Line ${line}`);
  const shape = shapeOf(value);
  const isNamed = wanted.names.flat().some((name) => !/^\d+$/.test(name) && fold(name) === fold(value));
  if (!isNamed && (value === "" || shape === "integer" || shape === "uuid" || shapes.has(shape))) return;
  const header = wanted.explicit ? "a header" : quote(wanted.names.map((names) => names.at(-1)).join(","));
  throw new InputError(
    `Line ${line}: ${quote(value)} is unlike the ids below it, and could be a title, a heading or an id. ` +
      "Remove a title. For a heading, set the id column to it. " +
      `For an id, add ${header} as the first line.`,
  );
}
