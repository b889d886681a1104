import { isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseDocument } from "yaml";
import type { Document, Pair, Scalar, YAMLMap } from "yaml";
import { UNDECODABLE } from "@/lib/input/text";
import { anchorTokenFile } from "./kafka-schema";
import type { KeyPath, Mistake } from "./mistake";
import { explainSyntax } from "./syntax";
import { anchorTlsFile } from "./tls-schema";
import { type Environment, expandVariables, type Surroundings } from "./variables";

// Aliases can multiply a small file without end.
const MAX_NODES = 100_000;
const MAX_DEPTH = 20;
const NO_VALUE = /^(|~|null|Null|NULL)$/;

export interface ConfigDocument {
  /** Objects, arrays and strings: every scalar is kept as typed, so a password of 007 stays 007. */
  value: unknown;
  /** False when the YAML is too broken for `value` to mean anything. */
  readable: boolean;
  mistakes: Required<Mistake>[];
  /** The line of a key, or of the nearest key above it that exists. */
  lineOf: (path: KeyPath) => number;
}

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

/** The files that the config names are looked for from `folder`. */
export function readDocument(text: string, env: Environment, folder = "."): ConfigDocument {
  const deep = lineNestingTooDeeply(text);
  if (deep !== null) {
    const mistakes = [{ path: [], line: deep, text: "This nests too much. Check that it is the config file." }];
    return { value: undefined, readable: false, mistakes, lineOf: () => 1 };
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
    return { value: undefined, readable: false, mistakes, lineOf: () => 1 };
  }
  const reader = new Reader(document, counter, { env, folder });
  const value = reader.read(document.contents, [], 0);
  return { value, readable: !reader.gaveUp, mistakes: reader.mistakes, lineOf: (path) => reader.lineOf(path) };
}

class Reader {
  readonly mistakes: Required<Mistake>[] = [];
  gaveUp = false;
  private readonly lines = new Map<string, number>();
  private nodes = 0;

  constructor(
    private readonly document: Document,
    private readonly counter: LineCounter,
    private readonly around: Surroundings,
  ) {}

  lineOf(path: KeyPath): number {
    return this.lines.get(JSON.stringify(path)) ?? (path.length > 0 ? this.lineOf(path.slice(0, -1)) : 1);
  }

  read(node: unknown, path: KeyPath, depth: number): unknown {
    if (this.gaveUp) return undefined;
    if (++this.nodes > MAX_NODES || depth > MAX_DEPTH) {
      this.gaveUp = true;
      this.report(node, [], "This nests or repeats too much. Look for an alias inside its own anchor.");
      return undefined;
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
    const value = expandVariables(text, this.around, (problem) => {
      this.report(node, path, problem);
    });
    const { folder } = this.around;
    return anchorTokenFile(path, anchorTlsFile(path, value, folder), folder);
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

function keyOf({ key }: Pair): string | undefined {
  return isScalar(key) ? String(key.value) : undefined;
}
