// Whatever people or their systems wrote goes through `text`, `prose` or `fenced`, and so never becomes markup.

const SPECIAL = /[\\`*[\]<>|~&$#@]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|:(?=\/\/)|(?<=www)\.|(?<=mailto|xmpp):/giu;
const CODE_SPAN = /(?<![`\\])`([^`]+)`(?!`)/;

const oneLine = (value: string): string => value.replace(/[\s\p{Cc}]+/gu, " ").trim();
const escaped = (value: string): string => value.replace(SPECIAL, "\\$&");
const unlisted = (line: string): string => line.replace(/^[-+=]/, "\\$&").replace(/^(\d+)([.)])(?= |$)/, "$1\\$2");

/** On one line, and fit for a heading, a list item or a table's cell. Addresses do not become links. */
export function text(value: string): string {
  return unlisted(escaped(oneLine(value)));
}

/** The same for Rowtrace's own sentences, which put names and values between backticks. Not for a table's cell. */
export function prose(value: string): string {
  const parts = oneLine(value).split(CODE_SPAN);
  return unlisted(parts.map((part, index) => (index % 2 === 0 ? escaped(part) : `\`${part}\``)).join(""));
}

/** The fence is longer than any that the value holds. */
export function fenced(value: string, language = "text"): string {
  const longest = (value.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${value.replace(/\r\n?|[\u2028\u2029]/g, "\n")}\n${fence}`;
}

/** Each item is Markdown already, and may have several lines. */
export function list(items: readonly string[]): string {
  return items.map((item) => `- ${item.replace(/\n(?=.)/g, "\n  ")}`).join("\n");
}

/** Each cell is plain text. */
export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [line(headings.map(text)), line(headings.map(() => "---")), ...rows.map((row) => line(row.map(text)))].join(
    "\n",
  );
}

/** Leaves out what is empty or false. */
export function blocks(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join("\n\n");
}
