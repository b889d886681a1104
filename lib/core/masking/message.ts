import { MASKED } from "@/lib/model/evidence";
import { BAD_RECORD, SINK_NOT_CONNECTED, STATE_CONFLICT } from "../error-kinds";

// An error can quote any record, cut off anywhere and escaped in any way, so there is no telling what to take out of
// it. It is written anew instead, from the few parts below.

/** Each has a fixed place and form. Its first group is kept. */
const HEADS = [
  /^(?:[a-z]\w*\.)*([A-Z]\w*(?:Exception|Error))(?=:|$)/,
  /^(ClickHouse answered [A-Z_]+ \(\d{1,4}\)|Connect answered \d{3}):/,
  /(?:^(?=Code: \d+\. )|\b(?=Code: \d+\. DB::))(Code: \d{1,4})\./,
];
const DETAILS = [
  /\((while reading the value of key [\w.]{1,64})\):? \(at row \d+\)/,
  /\b(while converting source column `?[\w.]{1,64}`?) to destination column /,
  /\], (Partition: \[\d+\], MinOffset: \[\d+\], MaxOffset: \[\d+\])/,
];
const ERROR_NAME = /\. \(([A-Z][A-Z\d_]{2,63})\) \(version \d+\.\d/;

/** Fixed words, so finding one in a quoted value gives away no more than that. */
const PHRASES = new RegExp(
  [
    "did not answer|timed out|Timeout exceeded|Connection (?:refused|reset)|Broken pipe",
    String.raw`\b(?:ECONNREFUSED|ECONNRESET|ETIMEDOUT|ENOTFOUND|EHOSTUNREACH)\b`,
    "Authentication failed|Not enough privileges|permission denied|does not exist|not found|Unknown (?:table|field|element)",
    "Too many (?:parts|partitions|simultaneous queries)|memory limit|readonly mode|Not enough space",
    "Unrecognized token|Unexpected (?:character|end-of-input)|Tolerance exceeded|unrecoverable exception",
  ].join("|"),
  "i",
);

function phrasesIn(text: string): string[] {
  // The diagnosis looks for the first three, and must find them here exactly when it would in the text itself.
  return [BAD_RECORD, STATE_CONFLICT, SINK_NOT_CONNECTED, PHRASES].flatMap((pattern) => {
    const found = pattern.exec(text)?.[0];
    if (found === undefined) return [];
    return /^Constraint /i.test(found) ? "Constraint on the table is violated" : found;
  });
}

/** The parts of one error that cannot be a record's. `whole` is the text that `text` was shortened from. */
export function outlineOf(text: string, whole: string = text): string {
  const groups = (patterns: RegExp[]): string[] => patterns.flatMap((pattern) => pattern.exec(text)?.[1] ?? []);
  const name = ERROR_NAME.exec(whole)?.[1];
  const heads = groups(HEADS);
  const notes = [...groups(DETAILS), ...(name !== undefined && text.includes(name) ? [name] : [])];
  const phrases = phrasesIn(text).filter((phrase) => ![...heads, ...notes].some((part) => part.includes(phrase)));
  return [[...heads, ...phrases].join(". "), ...notes.map((note) => `(${note})`)].filter(Boolean).join(" ");
}

/** An error, or a stack trace as one line for each of its causes. */
export function maskMessage(text: string): string {
  if (text === "") return text;
  return text
    .split(/\r?\nCaused by: /)
    .map((cause) => `${outlineOf(cause)} ${MASKED}`.trimStart())
    .join("\nCaused by: ");
}

/** Why a call failed, as a sentence that stands even where nothing of the error can be kept. */
export function maskFailure(text: string): string {
  return `${outlineOf(text) || "The call failed"}. The error's own words are left out, since they could quote a masked field.`;
}
