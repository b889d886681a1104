import { parse as parseExactly } from "lossless-json";
import type { FieldMapping } from "@/lib/model/pipeline";

type Json = Record<string, unknown>;

const isObject = (value: unknown): value is Json => typeof value === "object" && value !== null;

/** Numbers stay the text that they were written as, since a double cannot hold a 64-bit id. */
export function parseRecord(bytes: Buffer): unknown {
  try {
    const parsed = parseExactly(bytes.toString("utf8"), null, (digits) => digits);
    const enveloped = isObject(parsed) && Object.keys(parsed).sort().join() === "payload,schema";
    return enveloped ? parsed.payload : parsed;
  } catch {
    return undefined;
  }
}

/** A name that itself holds a dot wins over the nested reading of it. */
function valueAt(root: unknown, path: string): unknown {
  if (!isObject(root)) return undefined;
  if (Object.hasOwn(root, path)) return root[path];
  const dot = path.indexOf(".");
  const head = path.slice(0, dot);
  return dot > 0 && Object.hasOwn(root, head) ? valueAt(root[head], path.slice(dot + 1)) : undefined;
}

const scalarText = (value: unknown): string | null =>
  typeof value === "string" ? value : typeof value === "boolean" ? String(value) : null;

/** The text of each field, or null where the record is not JSON or has no plain value there. */
export function fieldsOf(
  record: { key: Buffer | null; value: Buffer | null },
  fields: FieldMapping[],
): (string | null)[] {
  const parsed = new Map<string, unknown>();
  return fields.map(({ from, field }) => {
    const bytes = record[from];
    if (bytes === null) return null;
    // A key is bare text under StringConverter and a quoted string under JsonConverter.
    if (field === null) return bytes[0] === 0x22 ? scalarText(parseRecord(bytes)) : bytes.toString("utf8");
    if (!parsed.has(from)) parsed.set(from, parseRecord(bytes));
    return scalarText(valueAt(parsed.get(from), field));
  });
}
