import { isFields, Scalar, type Tree } from "../records/tree";
import { bareType, oncePerType, timeType } from "./column-type";
import { idColumn, textFor } from "./id-columns";

export const MOST_COLUMNS = 40;

const TRUTHS = new Map(Object.entries({ true: "1", false: "0", 1: "1", 0: "0" }));

const columnOf = oncePerType((type) => idColumn("", type, "UTC"));

const comparerOf = oncePerType((type): ((text: string, serverZone?: string) => string | null) => {
  const scale = /^Decimal\(\d+, (\d+)\)$/.exec(type)?.[1];
  if (scale !== undefined || type.startsWith("Float")) {
    return (text) => {
      const exact = scale === undefined || (text.split(".")[1]?.length ?? 0) <= Number(scale);
      return exact && text.trim() !== "" && Number.isFinite(Number(text)) ? String(Math.fround(Number(text))) : null;
    };
  }
  if (type.startsWith("Enum")) return (text) => (/^-?\d+$/.test(text) ? null : text);
  if (type === "Bool") return (text) => TRUTHS.get(text) ?? null;
  if (timeType(type)?.dateOnly) {
    return (text, serverZone) => (serverZone !== undefined && /^\d{4}-\d\d-\d\d$/.test(text) ? text : null);
  }
  const { kind, spell } = columnOf(type);
  if (kind !== "time") return kind === "other" ? () => null : spell;
  return (text, serverZone) => (serverZone === undefined ? null : idColumn("", type, serverZone).spell(text));
});

/**
 * The same value in a record and in a row gives the same text. Null for a type, or a value, where that is not sure.
 * Times are compared only where `serverZone` is given.
 */
export function comparableText(text: string, declared: string, serverZone?: string): string | null {
  return comparerOf(bareType(declared))(text, serverZone);
}

/** One field of a record, as `comparableText` gives its column's value. */
export function comparableValue(value: Tree | undefined, type: string, serverZone?: string): string | null {
  const { kind } = columnOf(type);
  if (typeof value === "boolean") return kind === "text" ? null : comparableText(String(Number(value)), type);
  // Java and JavaScript do not print every fraction alike.
  if (value instanceof Scalar && value.kind === "number" && kind === "text" && !/^-?\d+$/.test(value.text)) return null;
  const text = textFor(value, kind);
  return text === null ? null : comparableText(text, type, serverZone);
}

/** The fields of a record that can be compared with the columns of the same names. */
export function valuesOf(row: Tree, columns: Record<string, string>): Map<string, string> {
  const values = new Map<string, string>();
  if (!isFields(row)) return values;
  for (const name of Object.keys(row)) {
    const type = Object.hasOwn(columns, name) ? columns[name] : undefined;
    const text = type === undefined ? null : comparableValue(row[name], type);
    if (text !== null && values.size < MOST_COLUMNS) values.set(name, text);
  }
  return values;
}
