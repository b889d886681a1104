import { Glance } from "./glance";

// A topic's records mostly differ only in their values. A regular expression made from one of them checks and reads the
// next in a fifth of the time of a glance. Each match has the sample's names in the sample's places, so a glance at it
// would find the same fields.

const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?`;
const UNESCAPED = String.raw`[^"\\\x00-\x1f]*`;
const ANY_SCALAR = String.raw`(?:"${UNESCAPED}(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})${UNESCAPED})*"|${NUMBER}|true|false|null)`;
// The bytes are read as Latin-1, so only ASCII with no escape can be taken as it stands.
const WANTED_TEXT = String.raw`"([ !#-[\]-~]*)"`;
const TOKEN = /("(?:[^"\\]|\\.)*"[ \t\r\n]*:|[ \t\r\n,{}[\]])|"(?:[^"\\]|\\.)*"|[\w.+-]+/g;

const LONGEST_RECORD_BYTES = 4096;
const MOST_KEPT = 4;
// Making one costs as much as reading a thousand records.
const MISSES_PER_NEW_LAYOUT = 2000;

interface Layout {
  pattern: RegExp;
  /** For each path, the number of its group. */
  groups: number[];
}

const literally = (text: string): string =>
  text.replace(/\W/g, (sign) => `\\x${sign.charCodeAt(0).toString(16).padStart(2, "0")}`);

function layoutOf(bytes: Buffer, paths: string[]): Layout | null {
  const glance = Glance.of(bytes);
  if (!glance || paths.some((path) => glance.textAt(path) === null)) return null;
  const starts = paths.map((path) => glance.startOf(path));
  const captured: number[] = [];
  const source = bytes.toString("latin1").replace(TOKEN, (token: string, fixed: string | undefined, at: number) => {
    if (fixed !== undefined) return literally(fixed);
    if (!starts.includes(at)) return ANY_SCALAR;
    captured.push(at);
    return token.startsWith('"') ? WANTED_TEXT : `(${NUMBER})`;
  });
  return { pattern: new RegExp(`^${source}$`), groups: starts.map((start) => captured.indexOf(start ?? -1) + 1) };
}

/** Reads the same few fields from many JSON records. */
export class Layouts {
  readonly #known: Layout[] = [];
  #missesToGo = 0;

  constructor(private readonly paths: string[]) {}

  /** What a glance says of each path. Null where the record has to be glanced at. */
  read(bytes: Buffer): string[] | null {
    if (bytes.length > LONGEST_RECORD_BYTES) return null;
    if (this.#known.length > 0) {
      const text = bytes.toString("latin1");
      for (const { pattern, groups } of this.#known) {
        const match = pattern.exec(text);
        if (match) return groups.map((group) => match[group] as string);
      }
    }
    if (this.#missesToGo-- > 0) return null;
    this.#missesToGo = MISSES_PER_NEW_LAYOUT;
    const layout = layoutOf(bytes, this.paths);
    if (layout && this.#known.unshift(layout) > MOST_KEPT) this.#known.pop();
    return null;
  }
}
