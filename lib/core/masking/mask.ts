import type { MaskedField, Pipeline } from "@/lib/model/pipeline";
import type { IndexTarget } from "@/lib/model/search-index";
import { kindOfCause, maskedCauseTag } from "../error-kinds";
import { outlineOf } from "./message";
import { fieldFinder, recordMasker, type RecordContent } from "./record";

const snakeCase = (name: string): string => name.replace(/(?<=[a-z\d])[A-Z]/g, (capital) => `_${capital}`);

/**
 * Where masked columns lie in canal's messages. A column may be named as the table or as the document names it. The
 * statement is masked too, since it can quote any of them.
 */
function inFlatMessages(masked: MaskedField[], { fields }: Pick<IndexTarget, "fields">): MaskedField[] {
  const paths = masked.flatMap(({ from, field, column }) => {
    if (from === "key" || field === null) return [];
    const given = [field, field.replace(/^(data|old)\./i, ""), ...(column === null ? [] : [column])];
    const feeds = (name: string): boolean =>
      given.some((path) => [`${path}.`.startsWith(`${name}.`), name.startsWith(`${path}.`)].includes(true));
    const renamed = Object.entries(fields).flatMap(([own, name]) => (feeds(name) ? [own] : []));
    return [...given, ...given.map((path) => path.replace(/^[^.]+/, snakeCase)), ...renamed];
  });
  const within = [...new Set(paths)].flatMap((path) => [`data.${path}`, `old.${path}`]);
  return [...masked, ...[...within, "sql"].map((field): MaskedField => ({ from: "value", field, column: null }))];
}

/** Numbers texts in the order in which they are met. Unlike a hash, the number cannot be tried against guesses. */
export function numbering(): (text: string) => number {
  const numbers = new Map<string, number>();
  return (text) => {
    if (!numbers.has(text)) numbers.set(text, numbers.size + 1);
    return numbers.get(text) ?? 0;
  };
}

/** The names under which a sink may keep a field: the one given, its outermost object's, its own, or its whole path. */
function columnsOf({ field, column }: MaskedField): string[] {
  const parts = field?.split(".") ?? [];
  return [column, parts[0], parts.at(-1), field, parts.join("_")].flatMap((name) => (name ? [name.toLowerCase()] : []));
}

/** What one run may show of a pipeline that has masked fields. */
export class Mask {
  readonly #masker: (record: RecordContent<Buffer>) => RecordContent<string>;
  readonly #unmatched: Map<string, (record: RecordContent<Buffer>) => boolean>;
  readonly #fields: MaskedField[];
  readonly #columns: string[];
  readonly #kinds = numbering();
  readonly #wordings = numbering();

  /** `spread` gives every place where a record may hold the fields that the config names. */
  constructor(named: MaskedField[], spread = (fields: MaskedField[]): MaskedField[] => fields) {
    this.#fields = spread(named);
    this.#masker = recordMasker(this.#fields);
    this.#columns = this.#fields.flatMap(columnsOf);
    // What is masked whatever the config names is no sign that a name is right.
    const always = new Set(spread([]).map(({ field }) => field));
    const finderOf = (own: MaskedField) => fieldFinder(spread([own]).filter(({ field }) => !always.has(field)));
    this.#unmatched = new Map(named.flatMap((own) => (own.field === null ? [] : [[own.field, finderOf(own)]])));
  }

  /** The paths that no record so far has had. One that is misspelt leaves its field in the open. */
  get unmatched(): string[] {
    return [...this.#unmatched.keys()];
  }

  record(record: RecordContent<Buffer>): RecordContent<string> {
    for (const [path, isIn] of this.#unmatched) if (isIn(record)) this.#unmatched.delete(path);
    return this.#masker(record);
  }

  /** Whether the value at this path of a record is masked, whole or in part. */
  hides(path: string): boolean {
    return this.#fields.some(({ field }) => `${field ?? ""}.`.toLowerCase().startsWith(`${path}.`.toLowerCase()));
  }

  /** Whether a column of the sink, or an expression over its columns, may hold a masked value. */
  covers(expression: string): boolean {
    const words = (text: string): string => ` ${text.toLowerCase().replace(/[^\p{L}\p{N}_]+/gu, " ")} `;
    return this.#columns.some((column) => words(expression).includes(words(column)));
  }

  /**
   * An error for the diagnosis, which groups errors by kind and compares their wording. The numbers at its end keep
   * both as they were. `whole` is the text that `text` was shortened from.
   */
  cause(text: string, whole: string, kind: string = kindOfCause(text)): string {
    if (text === "") return text;
    return `${outlineOf(text, whole)} ${maskedCauseTag(this.#kinds(kind), this.#wordings(text))}`.trimStart();
  }
}

export function maskFor({ masked = [], index }: Pick<Pipeline, "masked" | "index">): Mask | null {
  if (masked.length === 0) return null;
  return new Mask(masked, index ? (fields) => inFlatMessages(fields, index.target) : undefined);
}
