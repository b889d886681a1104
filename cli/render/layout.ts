import wrap from "word-wrap";
import type { Status } from "@/lib/model/stage";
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

/** What is to be printed, nested at will. A string goes out as it is, so data must come through `paragraph`. */
export type Lines = string | false | null | undefined | readonly Lines[] | ((style: Style) => Lines);

function layOut(style: Style, lines: Lines): string[] {
  if (typeof lines === "string") return [lines];
  if (!lines) return [];
  return typeof lines === "function" ? layOut(style, lines(style)) : lines.flatMap((inner) => layOut(style, inner));
}

/** Puts a blank line between blocks, and leaves out the empty ones. */
export function joinBlocks(style: Style, blocks: readonly Lines[]): string {
  return blocks
    .map((block) => layOut(style, block))
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join("\n")}\n`)
    .join("\n");
}

const SHORT_COMMAND = 30;
const COMMAND = /(?<=\bRun) `([^`]+)`\./;

/** Wrapped, and safe to print whatever the text quotes. A long command to run stays whole, to be pasted. */
export function paragraph(text: string, indent = 0, tone: Tone = "plain"): Lines {
  const found = COMMAND.exec(text);
  if (found?.[1] !== undefined && found[1].length > SHORT_COMMAND) {
    return [
      paragraph(text.slice(0, found.index), indent, tone),
      " ".repeat(indent + 2) + neutralise(found[1]),
      paragraph(text.slice(found.index + found[0].length), indent, tone),
    ];
  }
  return ({ width, paint }) => {
    // A longer word stays whole, so that a path or a token can still be copied.
    const lines = wrap(neutralise(text).trim(), { width: width - indent, indent: "", trim: true }).split("\n");
    return lines.filter(Boolean).map((line) => " ".repeat(indent) + paint(tone, line));
  };
}

/** A paragraph that hangs from its label. */
export function labelled(label: string, tone: Tone, text: string, indent = 0): Lines {
  return (style) => {
    const [first = "", ...rest] = layOut(style, paragraph(text, indent + label.length + 1));
    return [`${" ".repeat(indent)}${style.paint(tone, label)} ${first.trimStart()}`.trimEnd(), rest];
  };
}

/** The lines of the first `most` items, and then one that says where the rest are. */
export function capped<T>(items: readonly T[], most: number, linesOf: (item: T) => Lines, rest: Rest): Lines {
  return [items.slice(0, most).map(linesOf), items.length > most && rest(formatCount(items.length - most))];
}

type Rest = (count: string) => Lines;

/** What `capped` says of the rest, where a flag such as `--json` prints them. */
export function restIn(flag: string, indent: number): Rest {
  return (count) => paragraph(`and ${count} more; see ${flag}`, indent);
}

/** How a stage stands. Doctor's checks and a review's risks are marked alike. */
export const MARKS: Record<Status, { symbol: string; tone: Tone }> = {
  ok: { symbol: "✓", tone: "green" },
  warning: { symbol: "!", tone: "yellow" },
  failing: { symbol: "✗", tone: "red" },
  unknown: { symbol: "?", tone: "magenta" },
  skipped: { symbol: "-", tone: "dim" },
};
