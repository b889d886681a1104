import wrap from "word-wrap";
import { formatCount } from "@/lib/wording/count";

// Control characters, and the marks that reverse the direction of text.
const UNSAFE = /[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

/** Makes data safe for a terminal, on one line. A record or an exception could otherwise redraw the screen. */
export function neutralise(text: string): string {
  return spellOutControls(text.replace(/[\t\n\r]+/g, " "));
}

/** The same for text whose lines and tabs matter. */
export function spellOutControls(text: string): string {
  return text.replace(UNSAFE, (character) =>
    "\t\n".includes(character) ? character : `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

const CODES = { plain: 0, bold: 1, dim: 2, red: 31, green: 32, yellow: 33, magenta: 35 };
const MIN_WIDTH = 40;
const MAX_WIDTH = 110;

export type Tone = keyof typeof CODES;

export interface Style {
  width: number;
  isTerminal: boolean;
  paint: (tone: Tone, text: string) => string;
}

export function styleFor(stream: { isTTY?: boolean; columns?: number }, env: Partial<Record<string, string>>): Style {
  const hasColour = stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb";
  return {
    width: Math.min(Math.max(stream.columns || 100, MIN_WIDTH), MAX_WIDTH),
    isTerminal: stream.isTTY === true,
    paint: (tone, text) => (hasColour && tone !== "plain" ? `\x1b[${CODES[tone]}m${text}\x1b[0m` : text),
  };
}

const SHORT_COMMAND = 30;
const COMMAND = /(?<=\bRun) `([^`]+)`\./;

/** Wrapped, and safe to print whatever the text quotes. A long command to run stays whole, to be pasted. */
export function paragraph(style: Style, text: string, indent = 0, tone: Tone = "plain"): string[] {
  const found = COMMAND.exec(text);
  if (found?.[1] !== undefined && found[1].length > SHORT_COMMAND) {
    return [
      ...paragraph(style, text.slice(0, found.index), indent, tone),
      " ".repeat(indent + 2) + neutralise(found[1]),
      ...paragraph(style, text.slice(found.index + found[0].length), indent, tone),
    ];
  }
  // A longer word stays whole, so that a path or a token can still be copied.
  const lines = wrap(neutralise(text).trim(), { width: style.width - indent, indent: "", trim: true }).split("\n");
  return lines.filter(Boolean).map((line) => " ".repeat(indent) + style.paint(tone, line));
}

/** The lines of the first `most` items, and then one that says where the rest are. */
export function capped<T>(
  items: readonly T[],
  most: number,
  linesOf: (item: T) => string[],
  rest: (count: string) => string[],
): string[] {
  const lines = items.slice(0, most).flatMap(linesOf);
  return items.length > most ? [...lines, ...rest(formatCount(items.length - most))] : lines;
}

/** What `capped` says of the rest, where `--json` has them. */
export function restInJson(style: Style, indent: number): (count: string) => string[] {
  return (count) => paragraph(style, `and ${count} more; see --json`, indent);
}

/** Puts a blank line between blocks, and leaves out the empty ones. */
export function joinBlocks(blocks: readonly string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}
