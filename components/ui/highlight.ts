export type Language = "sql" | "shell";

const KINDS = ["comment", "string", "keyword", "number"] as const;
export type TokenKind = (typeof KINDS)[number] | "plain";

export interface Token {
  kind: TokenKind;
  text: string;
}

const SQL_KEYWORDS =
  "SELECT|DISTINCT|FROM|FINAL|PREWHERE|WHERE|GROUP|ORDER|PARTITION|BY|HAVING|LIMIT|WITH|AS|AND|OR|NOT|GLOBAL|IN|IS|" +
  "NULL|I?LIKE|BETWEEN|ARRAY|LEFT|INNER|FULL|CROSS|JOIN|ON|USING|UNION|ALL|CASE|WHEN|THEN|ELSE|END|OVER|WINDOW|" +
  "ASC|DESC|INTERVAL|SETTINGS|FORMAT";

const PATTERNS: Record<Language, RegExp> = {
  sql: new RegExp(
    String.raw`(?<comment>--.*)|(?<string>'(?:[^'\\]|\\.)*')|\x60[^\x60]*\x60|\b(?<keyword>${SQL_KEYWORDS})\b|\b(?<number>\d+(?:\.\d+)?)\b`,
    "g",
  ),
  shell: /(?<=^|\s)(?<comment>#.*)|(?<string>'[^']*'|"(?:[^"\\]|\\.)*")|(?<=\s)(?<keyword>--?[a-zA-Z][\w.-]*)/g,
};

/** A query can list thousands of ids. Colouring them all would cost an element each and help nobody. */
const HIGHLIGHTED_CHARS = 10_000;

/** The tokens always join back into exactly the text given. */
export function highlight(text: string, language: Language): Token[] {
  const tokens: Token[] = [];
  let position = 0;
  for (const match of text.slice(0, HIGHLIGHTED_CHARS).matchAll(PATTERNS[language])) {
    const kind = KINDS.find((name) => match.groups?.[name] !== undefined);
    if (!kind) continue;
    if (match.index > position) tokens.push({ kind: "plain", text: text.slice(position, match.index) });
    tokens.push({ kind, text: match[0] });
    position = match.index + match[0].length;
  }
  if (position < text.length) tokens.push({ kind: "plain", text: text.slice(position) });
  return tokens;
}
