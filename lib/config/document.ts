import { dirname, resolve } from "node:path";
import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  parseDocument,
  type Document,
  type ErrorCode,
  type Pair,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { UNDECODABLE } from "@/lib/input/text";
import { configError, type KeyPath, type Mistake } from "./mistake";
import { isPemText } from "./pem";
import { FILE_KEYS } from "./tls-schema";
import { expandVariables, type Environment } from "./variables";

// Aliases can multiply a small file without end.
const MAX_NODES = 100_000;
const MAX_DEPTH = 20;
const NO_VALUE = /^(|~|null|Null|NULL)$/;

/** The parser's time grows with the square of the depth. Nesting by indentation alone runs out of room first. */
function lineNestingTooDeeply(text: string): number | null {
  let [line, inBrackets, inLine] = [1, 0, 0];
  for (const token of new Lexer().lex(text)) {
    if (token === "[" || token === "{") inBrackets++;
    else if (token === "]" || token === "}") inBrackets = Math.max(0, inBrackets - 1);
    else if (inBrackets === 0 && /^[-?:]$/.test(token)) inLine++;
    else if (token.includes("\n")) [line, inLine] = [line + token.split("\n").length - 1, 0];
    if (inBrackets + inLine > 10 * MAX_DEPTH) return line;
  }
  return null;
}

/** Throws a `ConfigError` where the YAML is too broken to mean anything. The files that it names are looked for beside it. */
export function readDocument(text: string, file: string, env: Environment): ConfigDocument {
  const deep = lineNestingTooDeeply(text);
  if (deep !== null) {
    throw configError(file, [{ path: [], line: deep, text: "This nests too much. Check that it is the config file." }]);
  }
  const counter = new LineCounter();
  const document = parseDocument(text, {
    schema: "failsafe",
    uniqueKeys: false,
    prettyErrors: false,
    lineCounter: counter,
  });
  const tags = document.warnings.filter((warning) => warning.code === "TAG_RESOLVE_FAILED");
  // Errors after the first are mostly its echoes.
  const errors = [...document.errors.slice(0, 1), ...tags];
  if (errors.length > 0) {
    const lines = text.split("\n");
    const mistakes = errors.map((error) => {
      const { line } = counter.linePos(Math.min(error.pos[0], text.trimEnd().length));
      return { path: [], line, text: explainSyntax(error, lines[line - 1] ?? "") };
    });
    throw configError(file, mistakes);
  }
  return new ConfigDocument(document, counter, file, env);
}

class ConfigDocument {
  /** Objects, arrays and strings: every scalar is kept as typed, so a password of 007 stays 007. */
  readonly value: unknown;
  readonly mistakes: Required<Mistake>[] = [];
  private readonly lines = new Map<string, number>();
  private nodes = 0;

  constructor(
    private readonly document: Document,
    private readonly counter: LineCounter,
    private readonly file: string,
    private readonly env: Environment,
  ) {
    this.value = this.read(document.contents, [], 0);
  }

  /** Gives a mistake the line of its key, or of the nearest key above it that exists. */
  readonly locate = ({ path, text }: Mistake): Required<Mistake> => ({ path, text, line: this.lineOf(path) });

  private lineOf(path: KeyPath): number {
    return this.lines.get(JSON.stringify(path)) ?? (path.length > 0 ? this.lineOf(path.slice(0, -1)) : 1);
  }

  private read(node: unknown, path: KeyPath, depth: number): unknown {
    if (++this.nodes > MAX_NODES || depth > MAX_DEPTH) {
      this.report(node, [], "This nests or repeats too much. Look for an alias inside its own anchor.");
      throw configError(this.file, this.mistakes);
    }
    if (isScalar(node)) return this.readScalar(node, path);
    if (isMap(node)) return Object.fromEntries(this.readMap(node, path, depth));
    if (isSeq(node)) {
      return node.items.map((item, index) => {
        this.lines.set(JSON.stringify([...path, index]), this.lineAt(item));
        return this.read(item, [...path, index], depth + 1);
      });
    }
    if (!isAlias(node)) return undefined;
    const target = node.resolve(this.document);
    if (!target) this.report(node, path, "This alias has no anchor above it. Quote a value that starts with *.");
    return this.read(target, path, depth + 1);
  }

  private readScalar(node: Scalar, path: KeyPath): string | undefined {
    const text = String(node.value);
    if (node.type === "PLAIN" && NO_VALUE.test(text)) {
      if (node.anchor) this.report(node, path, "YAML reads a value that starts with & as an anchor. Quote it.");
      else if (path.at(-1) !== "password") this.report(node, path, "This has no value. Give it one, or remove it.");
      return undefined;
    }
    if (text.includes(UNDECODABLE)) this.report(node, path, "This is not valid UTF-8. Save the file as UTF-8.");
    const folder = dirname(this.file);
    const value = expandVariables(text, { env: this.env, folder }, (problem) => {
      this.report(node, path, problem);
    });
    return namesFile(path, value) ? resolve(folder, value.trim()) : value;
  }

  private readMap(map: YAMLMap, path: KeyPath, depth: number): Map<string, unknown> {
    const entries = this.readMerged(map, path, depth);
    const seen = new Map<string, number>();
    for (const pair of map.items) {
      const key = keyOf(pair);
      if (key === "<<") continue;
      // Such a "key" may be the tail of a password, so it is not repeated.
      if (key === undefined || pair.value === null) {
        const fix = 'Write "key: value" with a space after the colon, and quote a value that holds a comma or braces.';
        this.report(pair.key, path, `An entry here is not a key with a value. ${fix}`);
        continue;
      }
      // Top-level x- keys only hold anchors. They are read where they are used.
      if (path.length === 0 && key.startsWith("x-")) continue;
      const keyPath = [...path, key];
      const firstLine = seen.get(key);
      if (firstLine !== undefined) {
        this.report(pair.key, keyPath, `This key is already on line ${firstLine}. Remove or rename one of them.`);
        continue;
      }
      seen.set(key, this.lineAt(pair.key));
      this.lines.set(JSON.stringify(keyPath), this.lineAt(pair.key));
      entries.set(key, this.read(pair.value, keyPath, depth + 1));
    }
    return entries;
  }

  /** What `<<` brings in. A map's own keys win over it, and of several merged maps the first wins. */
  private readMerged(map: YAMLMap, path: KeyPath, depth: number): Map<string, unknown> {
    const own = new Set(map.items.map(keyOf));
    const sources = map.items
      .filter((pair) => keyOf(pair) === "<<")
      .flatMap(({ value }) => (isSeq(value) ? value.items : [value]));
    const before = this.mistakes.length;
    const entries = sources.toReversed().flatMap((source) => {
      const merged = this.read(source, path, depth + 1);
      if (typeof merged === "object" && merged !== null && !Array.isArray(merged)) return Object.entries(merged);
      if (merged !== undefined) this.report(source, path, "<< takes an alias of a set of keys, such as <<: *defaults.");
      return [];
    });
    // A mistake in a value that this map overrides, such as an unset variable, does no harm.
    const isOverridden = ({ path: at }: Mistake) => at.length > path.length && own.has(String(at[path.length]));
    this.mistakes.push(...this.mistakes.splice(before).filter((mistake) => !isOverridden(mistake)));
    return new Map(entries);
  }

  private lineAt(node: unknown): number {
    return isNode(node) && node.range ? this.counter.linePos(node.range[0]).line : 1;
  }

  private report(node: unknown, path: KeyPath, text: string): void {
    this.mistakes.push({ path, text, line: this.lineAt(node) });
  }
}

/** The schema cannot know where the config file is, so these paths are made absolute here. */
function namesFile(path: KeyPath, value: string): boolean {
  const [section, key] = path.slice(-2);
  if (value.trim() === "") return false;
  if (section === "tls") return FILE_KEYS.some((name) => name === key) && !isPemText(value);
  return section === "sasl" && key === "tokenFile";
}

function keyOf({ key }: Pair): string | undefined {
  return isScalar(key) ? String(key.value) : undefined;
}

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

function explainSyntax(error: YAMLError, line: string): string {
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
