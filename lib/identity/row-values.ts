import { bareType } from "./column-type";
import { idColumn } from "./id-columns";
import { parseRecord } from "./record-fields";

const MOST_COLUMNS = 40;

/** The same value in a record and in a row gives the same text. Null for a type, or a value, where that is not sure. */
export function comparableText(text: string, declared: string): string | null {
  const type = bareType(declared);
  const scale = /^Decimal\(\d+, (\d+)\)$/.exec(type)?.[1];
  if (scale !== undefined || type.startsWith("Float")) {
    const exact = scale === undefined || (text.split(".")[1]?.length ?? 0) <= Number(scale);
    return exact && text.trim() !== "" && Number.isFinite(Number(text)) ? String(Math.fround(Number(text))) : null;
  }
  if (type.startsWith("Enum")) return /^-?\d+$/.test(text) ? null : text;
  const column = idColumn("", type, "UTC");
  return column.kind === "time" || column.kind === "other" ? null : column.spell(text);
}

/** The fields of a record that can be compared with the columns of the same names. */
export function valuesOf(value: Buffer, columns: Record<string, string>): Map<string, string> {
  const record = parseRecord(value);
  const fields = typeof record === "object" && record !== null ? Object.entries(record) : [];
  const comparable = fields.flatMap(([name, field]): [string, string][] => {
    const type = Object.hasOwn(columns, name) ? columns[name] : undefined;
    const text = type !== undefined && typeof field === "string" ? comparableText(field, type) : null;
    return text === null ? [] : [[name, text]];
  });
  return new Map(comparable.slice(0, MOST_COLUMNS));
}
