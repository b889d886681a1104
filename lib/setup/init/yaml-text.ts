import wrap from "word-wrap";

/** A reference for the loader to fill in, such as `${CH_PASSWORD}`. Every other text is written to stay as it is. */
export class Reference {
  constructor(readonly text: string) {}
}

export type Value = string | boolean | Reference | Value[] | Entries;

export interface Entries {
  [key: string]: Value | undefined;
}

const COMMENT_WIDTH = 110;
// Whatever could end a line, redraw a terminal or be refused by a YAML parser.
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\uFFFE\uFFFF]/gu;
// An editor's parser would take these words for a boolean or for nothing.
const NOT_TEXT = /^(y|n|yes|no|on|off|true|false|null)$/i;

const spelledOut = (text: string): string =>
  text.replace(UNPRINTABLE, (character) => {
    const code = (character.codePointAt(0) ?? 0).toString(16);
    return code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
  });

const quoted = (text: string): string => `"${spelledOut(text.replace(/["\\]/g, "\\$&"))}"`;

export const key = (text: string): string =>
  /^[A-Za-z][\w.-]*$/.test(text) && !NOT_TEXT.test(text) ? text : quoted(text);

/** On one line. */
function inline(value: Value): string {
  if (typeof value === "boolean") return String(value);
  if (typeof value === "string") return key(value.replaceAll("${", () => "$${"));
  if (value instanceof Reference) return quoted(value.text);
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return `{ ${block(value).join(", ")} }`;
}

/** A line for each key that has a value. */
export function block(entries: Entries): string[] {
  return Object.entries(entries).flatMap(([name, value]) =>
    value === undefined ? [] : [`${key(name)}: ${inline(value)}`],
  );
}

export function comment(text: string): string[] {
  // An editor takes this for an instruction wherever it starts a comment.
  const inert = spelledOut(text).replaceAll("yaml-language-server", "yaml language server");
  return wrap(inert, { width: COMMENT_WIDTH, indent: "# ", trim: true }).split("\n");
}

export const commentedOut = (lines: string[]): string[] => lines.map((line) => `# ${line}`);
export const indented = (lines: string[]): string[] => lines.map((line) => line && `  ${line}`);
