import type { TableShape } from "@/lib/model/facts/table";
import { gap, observed, type Observed } from "@/lib/model/observed";
import type { FieldMapping } from "@/lib/model/pipeline";
import { listed } from "@/lib/wording/count";
import { Scalar, textOf, type Tree } from "../records/tree";
import { bareType, integerRange, timeType } from "./column-type";
import { eventTimeMs } from "./event-time";

const LONGEST_ID = 1024;
export const UUID = /^([\da-f]{8})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{4})-?([\da-f]{12})$/;

export interface IdColumn {
  name: string;
  kind: "integer" | "uuid" | "text" | "time" | "other";
  /** The type to which ClickHouse is to cast a spelled value, to compare it with the column. */
  comparedAs: string;
  /** The value as the column would give it back, or null where the column could not hold it. */
  spell: (text: string) => string | null;
}

export function idColumn(name: string, type: string, serverZone: string): IdColumn {
  const range = integerRange(type);
  if (range) {
    const mostText = String(range.most);
    const spell = (text: string): string | null => {
      // Most ids are already spelled so, and going through a bigint would take longer than parsing their record.
      const fits = text.length < mostText.length || (text.length === mostText.length && text <= mostText);
      if (fits && /^[1-9]\d*$/.test(text)) return text;
      const value = /^[+-]?\d{1,80}$/.test(text) ? BigInt(text) : null;
      return value !== null && value >= range.least && value <= range.most ? String(value) : null;
    };
    return { name, kind: "integer", comparedAs: bareType(type), spell };
  }
  const time = timeType(type);
  if (time && !time.dateOnly) {
    const spell = (text: string): string | null => {
      const ms = eventTimeMs(text, time.zone ?? serverZone);
      return ms === null ? null : String(ms - (ms % time.stepMs));
    };
    return { name, kind: "time", comparedAs: "Int64", spell };
  }
  const bare = bareType(type);
  if (bare === "UUID") {
    return {
      name,
      kind: "uuid",
      comparedAs: bare,
      spell: (text) => UUID.exec(text.toLowerCase())?.slice(1).join("-") ?? null,
    };
  }
  const width = Number(/^FixedString\((\d+)\)$/.exec(bare)?.[1] ?? LONGEST_ID);
  // U+FFFD stands for bytes that were not UTF-8, and the table has the bytes.
  const spell = (text: string): string | null =>
    Buffer.byteLength(text) <= width && !/\uFFFD|\p{Surrogate}/u.test(text) ? text : null;
  const isText = /^(Fixed)?String/.test(bare);
  return { name, kind: isText ? "text" : "other", comparedAs: isText ? bare : "String", spell };
}

export function idColumnsOf(identity: FieldMapping[], table: TableShape): Observed<IdColumn[]> {
  const columns = [];
  for (const { column } of identity) {
    const type = Object.hasOwn(table.columns, column) ? table.columns[column] : undefined;
    if (type === undefined) {
      return gap(
        `${table.storage.database}.${table.storage.table} has no column \`${column}\`.`,
        `Set \`identity.column\` to one of ${listed(Object.keys(table.columns), 12)}.`,
      );
    }
    columns.push(idColumn(column, type, table.serverZone));
  }
  return observed(columns, []);
}

export function joinId(parts: string[]): string {
  return parts.length === 1 ? (parts[0] ?? "") : JSON.stringify(parts);
}

export function splitId(id: string, parts: number): string[] {
  return parts === 1 ? [id] : (JSON.parse(id) as string[]);
}

export function spellId(parts: (string | null)[], columns: IdColumn[]): string | null {
  const only = columns.length === 1 ? columns[0] : undefined;
  if (only) return typeof parts[0] === "string" ? only.spell(parts[0]) : null;
  const spelled = columns.map((column, index) => {
    const part = parts[index] ?? null;
    return part === null ? null : column.spell(part);
  });
  return spelled.every((part) => part !== null) ? joinId(spelled) : null;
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
