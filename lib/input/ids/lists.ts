import { InputError } from "../errors";
import { MAX_ROWS, tooManyRows } from "./limits";
import type { Row } from "./rows";

const MARKER = /^[ \t]*(?:[-*+•]|\d{1,6}[.)])[ \t]+(?=\S)/gm;

/** A Markdown or YAML list without its markers, and its key as a heading. The lines keep their numbers. */
export function withoutMarkers(text: string): string {
  const marked = text.match(MARKER)?.length ?? 0;
  if (marked === 0 || 2 * marked < (text.match(/^[ \t]*\S/gm)?.length ?? 0)) return text;
  return text.replace(/^([\w.-]{1,256}):[ \t]*$/m, "$1").replace(MARKER, "");
}

const SQL_OPENING = /^(?:[\w.`" ]{0,200}\b(?:in|values)\s*)?(?=\()/i;
// A quote that is not closed is a token too, so that nothing is passed over.
const SQL_TOKEN = /(?:'[^']*'){1,1000}|"[^"]*"|[^\s(),;'"]+|\S|\n/g;

/** The values in each innermost pair of brackets, with their lines. Null where the text is not only that. */
function tuplesIn(text: string, firstLine: number): Row[][] | null {
  const tuples: Row[][] = [];
  let tuple: Row[] | null = null;
  let [line, depth, values, wantsComma] = [firstLine, 0, 0, false];
  for (const [token] of text.matchAll(SQL_TOKEN)) {
    if (token === "\n") line++;
    else if (token === ",") wantsComma = false;
    else if (token === ")") {
      if (depth-- === 0) return null;
      if (tuple?.length) tuples.push(tuple);
      [tuple, wantsComma] = [null, true];
    } else if (token === ";" && depth === 0) wantsComma = true;
    else if (wantsComma || /^['";]$/.test(token)) return null;
    else if (token === "(") {
      if (tuple?.length) return null;
      [tuple, depth] = [[], depth + 1];
    } else {
      if (!tuple) return null;
      if (++values > MAX_ROWS * 4) throw tooManyRows();
      const value = /^['"]/.test(token) ? token.slice(1, -1) : token;
      tuple.push({ line, cells: [token.startsWith("'") ? value.replaceAll("''", "'") : value] });
      wantsComma = true;
    }
  }
  return depth === 0 ? tuples : null;
}

/** The rows of `('1', '2')`, of `id IN (1, 2)` or of a list of tuples. Null for text that is no such list. */
export function readSqlList(text: string, idParts: number): Row[] | null {
  const opening = SQL_OPENING.exec(text.trimStart())?.[0];
  if (opening === undefined) return null;
  const start = text.length - text.trimStart().length + opening.length;
  const [list, line] = [text.slice(start), text.slice(0, start).split("\n").length];
  const tuples = tuplesIn(list, line);
  if (!tuples) {
    if (!/^\(\s*'/.test(list)) return null;
    throw new InputError(
      `Line ${line} opens an SQL list that lacks a quote, a comma or a bracket. Mend it, or give one id a line.`,
    );
  }
  const rows =
    tuples.length === 1 && idParts === 1
      ? tuples.flat()
      : tuples.map((tuple) => ({ line: tuple[0]?.line ?? line, cells: tuple.flatMap(({ cells }) => cells) }));
  if (rows.length > MAX_ROWS) throw tooManyRows();
  return rows;
}
