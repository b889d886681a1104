import { parseJson } from "../records/json";
import { isFields, Scalar, type Tree } from "../records/tree";
import { bareType, oncePerType, timeType } from "./column-type";
import { idColumn, textFor } from "./id-columns";

export const MOST_COLUMNS = 40;

const TRUTHS = new Map(Object.entries({ true: "1", false: "0", 1: "1", 0: "0" }));

const columnOf = oncePerType((type) => idColumn("", type, "UTC"));

const COLLECTION = /^(?:Array\(|Map\((?:LowCardinality\(String\)|String), )(.*)\)$/;

/** A list, or a map from names, which a row gives as JSON. */
export const isCollection = (type: string): boolean => COLLECTION.test(type);

function itemsOf(value: Tree | undefined, type: string): string | null {
  if (!Array.isArray(value) && !isFields(value)) return null;
  const itemType = COLLECTION.exec(type)?.[1] ?? "";
  const items = Object.entries(value).map(([key, item]) => [key, item === null ? "" : comparableValue(item, itemType)]);
  return items.some(([, text]) => text === null) ? null : JSON.stringify(items.sort());
}

const comparerOf = oncePerType((type): ((text: string, serverZone?: string) => string | null) => {
  const scale = /^Decimal\(\d+, (\d+)\)$/.exec(type)?.[1];
  if (scale !== undefined) {
    return (text) => {
      const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d*?)0*)?$/.exec(text) ?? [];
      return whole === undefined || fraction.length > Number(scale) ? null : `${whole}.${fraction}`;
    };
  }
  if (type.startsWith("Float")) {
    const rounded = (value: number): string =>
      type === "Float32" ? String(Math.fround(value)) : value.toPrecision(12);
    return (text) => (text.trim() !== "" && Number.isFinite(Number(text)) ? rounded(Number(text)) : null);
  }
  if (isCollection(type)) return (text) => itemsOf(parseJson(Buffer.from(text)), type);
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
  if (isCollection(type)) return itemsOf(value, type);
  const { kind } = columnOf(type);
  if (typeof value === "boolean") return kind === "text" ? null : comparableText(String(Number(value)), type);
  // Java and JavaScript do not print every fraction alike.
  if (value instanceof Scalar && value.kind === "number" && kind === "text" && !/^-?\d+$/.test(value.text)) return null;
  const text = textFor(value, kind);
  return text === null ? null : comparableText(text, type, serverZone);
}

/**
 * The fields of a record that can be compared with the columns of the same names. Times and nulls count only
 * where `serverZone` is given: they may be all that a new version changes.
 */
export function valuesOf(row: Tree, columns: Record<string, string>, serverZone?: string): Map<string, string> {
  const values = new Map<string, string>();
  if (!isFields(row)) return values;
  for (const name of Object.keys(row)) {
    const type = Object.hasOwn(columns, name) ? columns[name] : undefined;
    const isNull = row[name] === null && serverZone !== undefined && type?.includes("Nullable(") && !isCollection(type);
    const text = isNull ? "" : type === undefined ? null : comparableValue(row[name], type, serverZone);
    if (text !== null && values.size < MOST_COLUMNS) values.set(name, text);
  }
  return values;
}
