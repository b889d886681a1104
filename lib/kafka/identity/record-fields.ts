import type { FieldMapping } from "@/lib/model/pipeline";
import { decodeJson, type RawRecord } from "../records/decoder";
import { RecordReading } from "../records/reading";
import { Scalar, textOf, type Tree } from "../records/tree";
import type { IdColumn } from "./id-columns";

/** JSON, out of Connect's envelope if it is in one. Undefined for anything else. */
export function parseRecord(bytes: Buffer): Tree | undefined {
  return decodeJson(bytes)?.value;
}

/** The text of each field, or null where the record is not JSON or has no plain value there. */
export function fieldsOf(record: RawRecord, fields: FieldMapping[]): (string | null)[] {
  const reading = new RecordReading(record);
  return fields.map((mapping) => textOf(reading.at(mapping)));
}

/**
 * A value as a column of this kind is given it. Null where that is not sure: one sink writes bytes as they are and
 * another in hex, and each has its own way to write a time as text.
 */
export function textFor(value: Tree | undefined, column: IdColumn["kind"]): string | null {
  if (!(value instanceof Scalar)) return textOf(value);
  if (value.kind === "bytes" || (value.kind === "time" && column === "text")) return null;
  return column === "integer" ? (value.count ?? value.text) : value.text;
}
