import { formatCount } from "@/lib/wording/count";
import type { Style, Tone } from "./style";
import { neutralise, wrap } from "./text";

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
  return wrap(text, style.width - indent).map((line) => " ".repeat(indent) + style.paint(tone, line));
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

/** Puts a blank line between blocks, and leaves out the empty ones. */
export function joinBlocks(blocks: readonly string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}
