import { formatCount } from "@/lib/wording/count";
import type { Style, Tone } from "./style";
import { wrap } from "./text";

/** Wrapped, and safe to print whatever the text quotes. */
export function paragraph(style: Style, text: string, indent = 0, tone: Tone = "plain"): string[] {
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
