import { isUtf8 } from "node:buffer";
import { stringify } from "lossless-json";
import type { Operation } from "@/lib/model/facts/records";
import type { Wipe } from "@/lib/model/facts/search-index";
import { isObject, parseExactly } from "./json";

export type Columns = ReadonlyMap<string, string | null>;

export interface FlatRow {
  operation: Operation;
  data: Columns;
  /** The columns that an UPDATE changed, as they were before. */
  old: Columns;
}

export interface FlatMessage {
  database: string;
  table: string;
  pkNames: string[];
  stamp: readonly [number, number] | null;
  /** None for DDL, and for the other events that the adapter passes over. */
  rows: FlatRow[];
  wipe: Wipe | null;
}

const OPERATIONS: Operation[] = ["insert", "update", "delete"];
// A protobuf Packet of the type MESSAGES, with or without its version.
const PACKET_STARTS = [Buffer.of(0x18, 0x07), Buffer.of(0x10, 0x01, 0x18, 0x07)];
// ERASE is canal's name for DROP TABLE.
const WIPES = new Map<string, Wipe>([
  ["TRUNCATE", "TRUNCATE"],
  ["ERASE", "DROP"],
]);
const NO_COLUMNS: Columns = new Map();

function columnsOf(row: Record<string, unknown>): Columns {
  return new Map(
    Object.entries(row).map(([name, value]) => [
      name,
      value === null || typeof value === "string" ? value : (stringify(value) ?? null),
    ]),
  );
}

const holdsOnlyText = (rows: unknown): boolean =>
  !Array.isArray(rows) ||
  rows.every(
    (row) => !isObject(row) || Object.values(row).every((value) => value === null || typeof value === "string"),
  );

/** canal writes every value as text, and then the much faster parser loses nothing. */
function parse(text: string): unknown {
  try {
    const quick: unknown = JSON.parse(text);
    return !isObject(quick) || (holdsOnlyText(quick.data) && holdsOnlyText(quick.old)) ? quick : parseExactly(text);
  } catch {
    return undefined;
  }
}

function rowsOf(operation: Operation, data: unknown, old: unknown): FlatRow[] | null {
  if (!Array.isArray(data) || !data.every(isObject)) return null;
  if (operation !== "update") return data.map((row) => ({ operation, data: columnsOf(row), old: NO_COLUMNS }));
  if (!Array.isArray(old) || old.length !== data.length || !old.every(isObject)) return null;
  return data.map((row, index) => ({ operation, data: columnsOf(row), old: columnsOf(old[index] ?? {}) }));
}

/** Reads what canal sends with `canal.mq.flatMessage`. It never throws. */
export function decodeMessage(bytes: Buffer): FlatMessage | "packet" | "not-flat" {
  if (PACKET_STARTS.some((start) => start.equals(bytes.subarray(0, start.length)))) return "packet";
  const message = isUtf8(bytes) ? parse(bytes.toString("utf8")) : undefined;
  if (!isObject(message) || typeof message.type !== "string") return "not-flat";
  const { type, isDdl, database, table, pkNames, es, ts, data, old } = message;
  const operation = isDdl === true ? undefined : OPERATIONS.find((name) => name === type.toLowerCase());
  // Any JSON can have a `type`. Only canal's own may be taken to hold no rows.
  if (operation ? typeof table !== "string" : typeof isDdl !== "boolean") return "not-flat";
  const hasData = Array.isArray(data) && data.length > 0;
  const rows = operation ? rowsOf(operation, data, old) : hasData && isDdl === false ? null : [];
  if (rows === null) return "not-flat";
  const [binlogMs = 0, builtMs = 0] = [es, ts].map((time) => Number(stringify(time)) || 0);
  return {
    database: typeof database === "string" ? database : "",
    table: typeof table === "string" ? table : "",
    pkNames: Array.isArray(pkNames) ? pkNames.filter((name) => typeof name === "string") : [],
    stamp: binlogMs > 0 ? [binlogMs, builtMs] : null,
    rows,
    wipe: WIPES.get(type.toUpperCase()) ?? null,
  };
}

/** MySQL does not tell column names apart by case. */
export function columnNamed(columns: Columns, name: string): string | undefined {
  return columns.has(name) ? name : [...columns.keys()].find((own) => own.toLowerCase() === name.toLowerCase());
}
