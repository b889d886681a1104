import type { TableShape } from "@/lib/model/facts/table";
import type { AlterationKind } from "@/lib/model/facts/values";
import { distinct, greatest, groupBy, least } from "@/lib/model/grouping";
import type { Difference } from "./difference";

// A writer may convert a field and keep its name, and a field may be optional. One row cannot tell either from a fault,
// so each column is judged as a whole.

/** What was seen of one column. `T` stands for a record. */
export class ColumnTally<T> {
  readonly #suspects: {
    record: T;
    kind: Exclude<Difference, "same" | "other" | null>;
    bytes: number;
    hasDigit: boolean;
  }[] = [];
  #same = 0;
  #other = 0;
  #longestSame = 0;

  constructor(private readonly type: string) {}

  add(record: T, difference: Difference, sent: string, stored: string): void {
    const bytes = Buffer.byteLength(stored);
    if (difference === "other") this.#other++;
    else if (difference === "same")
      [this.#same, this.#longestSame] = [this.#same + 1, Math.max(this.#longestSame, bytes)];
    else if (difference) this.#suspects.push({ record, kind: difference, bytes, hasDigit: /\d/.test(sent) });
  }

  /** A few other values can be later updates. As many as there are suspects show a conversion, such as rounding. */
  get isConverted(): boolean {
    return this.#other > 0.1 * this.#same && 4 * this.#other > this.#suspects.length;
  }

  faults({ collapses, fedByView }: Pick<TableShape, "collapses" | "fedByView">): Map<AlterationKind, T[]> {
    if (this.isConverted) return new Map();
    const isCopied = this.#same > 0;
    const cuts = this.#suspects.flatMap(({ kind, bytes }) => (kind === "cut" ? [bytes] : []));
    // A limit cuts at one length, give or take a character. Taking a path from a URL does not.
    const hasLimit = Math.max(this.#longestSame, greatest(cuts) ?? 0) - (least(cuts) ?? 0) <= 3;
    const faults = this.#suspects.filter(({ kind, hasDigit }) => {
      // A later version, or a view's expression, may mean the default.
      if (kind === "defaulted") return isCopied && !collapses && !fedByView;
      if (kind === "zeroed") return isCopied || hasDigit;
      if (kind === "wrapped" || !this.type.includes("String")) return true;
      return !collapses && hasLimit && (isCopied || this.type.includes("FixedString"));
    });
    return new Map(
      [...groupBy(faults, ({ kind }) => kind)].map(([kind, own]) => [kind, own.map(({ record }) => record)]),
    );
  }
}

/** The top level of one record. */
export interface Outline {
  fields: ReadonlySet<string>;
  /** Its fields whose values are plain words, each with its word. */
  labels: readonly string[];
}

const folded = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/**
 * Whether the records have stopped carrying a column's field, and which took its place. Null where it is optional, or
 * belongs to one kind of record. `records` are in the order of their timestamps.
 */
export function stoppedField(
  column: string,
  records: readonly Outline[],
  { columns }: Pick<TableShape, "columns">,
): { successor: string | null } | null {
  const [having, lacking] = [true, false].map((has) => records.filter(({ fields }) => fields.has(column) === has));
  if (!having || !lacking?.[0]) return null;
  const onlyIn = (all: Outline[], traitsOf: (one: Outline) => Iterable<string>): string[] => {
    const usual = new Set(having.flatMap((one) => [...traitsOf(one)]));
    return all.reduce(
      (common, one) => common.filter((trait) => [...traitsOf(one)].includes(trait)),
      distinct(traitsOf(all[0] ?? { fields: new Set(), labels: [] })).filter((trait) => !usual.has(trait)),
    );
  };
  const newcomers = onlyIn(lacking, ({ fields }) => fields).filter((name) => !Object.hasOwn(columns, name));
  const respelled = newcomers.find((name) => folded(name) === folded(column));
  if (respelled !== undefined) return { successor: respelled };

  const tail = records.length - 1 - records.findLastIndex(({ fields }) => fields.has(column));
  const head = records.findIndex(({ fields }) => !fields.has(column));
  if (head === 0 || tail < 2 || onlyIn(lacking, ({ labels }) => labels).length > 0) return null;
  // How likely an optional field is to be left out of just the last records.
  let chance = 1;
  for (let drawn = 0; drawn < tail && chance > 0; drawn++)
    chance *= (lacking.length - drawn) / (records.length - drawn);
  const [successor = null] = newcomers;
  // Old and new producers run side by side while one replaces the other.
  if (successor !== null) return chance < 0.05 ? { successor } : null;
  return chance < 0.001 && tail === lacking.length && !columns[column]?.includes("Nullable") ? { successor } : null;
}
