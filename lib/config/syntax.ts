import type { ErrorCode, YAMLError } from "yaml";

const QUOTE_IT = "Put the value in single quotes.";
const CHECK_INDENT = 'Check that keys of one level line up, and put quotes around a value that holds ": ".';

// The parser's own messages quote the file, which may be a password, so none of them is shown.
const ADVICE: Partial<Record<ErrorCode, string>> = {
  TAB_AS_INDENT: "This line is indented with a tab, which YAML forbids. Indent with spaces.",
  BAD_INDENT: "The indentation is off here, or a { or [ above is not closed. Line up the keys, or close the bracket.",
  BLOCK_AS_IMPLICIT_KEY: `This is not valid YAML. ${CHECK_INDENT}`,
  MULTILINE_IMPLICIT_KEY: 'This is not valid YAML. Write each key as "key: value", with a space after the colon.',
  MISSING_CHAR: "This is not valid YAML: a closing quote or bracket, a comma or a colon is missing here or just above.",
  BAD_DQ_ESCAPE: `A backslash in double quotes starts an escape. ${QUOTE_IT}`,
  BAD_SCALAR_START: `This value starts with a character that YAML reserves. ${QUOTE_IT}`,
  TAG_RESOLVE_FAILED: `YAML reads a value that starts with ! as a tag. ${QUOTE_IT}`,
  MULTIPLE_DOCS: "A second YAML document starts here. Remove the --- line and keep one document.",
};

export function explainSyntax(error: YAMLError, line: string): string {
  if (/^ *\t/.test(line) && ADVICE.TAB_AS_INDENT) return ADVICE.TAB_AS_INDENT;
  if (line.startsWith("```"))
    return "This is a fence of Markdown, which came along with a paste. Remove the ``` lines.";
  const unquoted = line.replace(/"[^"]*"|'[^']*'/g, '""');
  // Web pages and chats put these in, and they look like any other space.
  if (/(^ *|:)(?! )\p{Zs}/u.test(unquoted)) {
    return "This line has a no-break space, or another that YAML does not take for one. Type its spaces again.";
  }
  if (/[:,[]\s*[^\s"',]*\$\{/.test(unquoted)) {
    return 'Inside { } or [ ], a variable needs quotes. Write "${NAME}".';
  }
  return ADVICE[error.code] ?? "This is not valid YAML. Check its indentation and brackets, and quote unusual values.";
}
