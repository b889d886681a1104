import { InputError, quote } from "../errors";
import { UNDECODABLE } from "../text";
import { MAX_ID_LENGTH } from "./limits";

export interface IdRow {
  /** "Line 7" or "Item 7". */
  where: string;
  parts: string[];
  /** A first line of plain words, over others like it. */
  mayBeHeading?: true;
}

export type Shape = "integer" | "uuid" | "code" | "word" | "phrase";

export const IF_IT_IS_AN_ID = "If it really is an id, give the ids as a JSON list of strings, which is taken as it is.";
const EXPORT_AS_TEXT = "Export the ids again from their source, with the column formatted as text.";

// A bare 12e45678 is left alone, since hexadecimal ids look like that.
const SCIENTIFIC = /^-?\d([.,]\d+e[+-]?|e\+)\d{1,3}$/i;
const FORMATTED = /^-?(\d{1,3}([,'’\s]\d{3})+([.,]0+)?|\d+[.,]0+)$/;
// Not four groups, which may be an IP address.
const GROUPED_BY_DOTS = /^[1-9]\d{0,2}((\.\d{3}){1,2}|(\.\d{3}){4,})$/;
const PLACEHOLDER = /^(null|\\N|n\/?a|nan|none|undefined|-+|#+|#[A-Z/0]+[!?]?|(grand )?total:?|sum:?)$/i;

export function shapeOf(value: string): Shape {
  if (/^-?\d+$/.test(value)) return "integer";
  if (/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value)) return "uuid";
  if (/\s/.test(value)) return "phrase";
  return /\d/.test(value) ? "code" : "word";
}

/** What no id may be, whatever the format. */
export function checkUsable({ where, parts }: IdRow): void {
  for (const value of parts) {
    if (value === "") throw new InputError(`${where} has no id. Fill it in, or remove it.`);
    if (value.length > MAX_ID_LENGTH) {
      throw new InputError(`${where}: ${quote(value)} is over ${MAX_ID_LENGTH} characters. Give one id a line.`);
    }
    if (value.includes(UNDECODABLE)) {
      throw new InputError(`${where}: ${quote(value)} is not valid UTF-8. Save the file as UTF-8.`);
    }
  }
}

/** 81723.0 as 81723, which is how pandas writes a column with a gap. Past 15 digits a float may have been rounded. */
export function asWhole(value: string): string {
  return GROUPED_BY_DOTS.test(value) ? value : (/^(0|-?[1-9]\d{0,14})\.0+$/.exec(value)?.[1] ?? value);
}

export function checkNumberIntact(value: string, where: string): void {
  if (SCIENTIFIC.test(value)) {
    throw new InputError(
      `${where}: ${quote(value)} is in scientific notation, as a spreadsheet writes a long number, ` +
        `and its last digits are gone. ${EXPORT_AS_TEXT}`,
    );
  }
  if (FORMATTED.test(value) || GROUPED_BY_DOTS.test(value)) {
    throw new InputError(`${where}: ${quote(value)} is a formatted number. ${EXPORT_AS_TEXT} ${IF_IT_IS_AN_ID}`);
  }
}

/** Refuses what spreadsheets and reports leave in a column. Each would be reported as a missing record. */
export function checkColumn(rows: IdRow[], part: number): void {
  const cells = rows.map(({ where, parts }) => ({ where, value: parts[part] ?? "" }));
  const phrasesAreRare = cells.filter(({ value }) => shapeOf(value) === "phrase").length * 2 <= cells.length;
  for (const { where, value } of cells) {
    checkNumberIntact(value, where);
    if (PLACEHOLDER.test(value) || value.includes("\n") || (phrasesAreRare && shapeOf(value) === "phrase")) {
      throw new InputError(`${where}: ${quote(value)} does not look like an id. Remove that line. ${IF_IT_IS_AN_ID}`);
    }
  }
  const long = cells.filter(({ value }) => /^\d{17,}$/.test(value));
  const [first] = long;
  if (first && long.length >= 3 && long.every(({ value }) => /^0+$/.test(value.slice(15)))) {
    throw new InputError(
      `${first.where}: ${quote(first.value)} and every other long id has only zeros after 15 digits, ` +
        `which is all that a spreadsheet keeps. ${EXPORT_AS_TEXT} ${IF_IT_IS_AN_ID}`,
    );
  }
}
