import { isLosslessNumber, parse } from "lossless-json";
import { InputError, quote } from "../errors";
import { limitPassedBy } from "../json-size";
import { findColumns, hasColumns, noSuchColumn, type Wanted } from "./columns";
import { MAX_ROWS, MAX_VALUES, tooManyRows, tooManyValues } from "./limits";
import { asWhole, checkNumberIntact, type IdRow } from "./values";

interface Item {
  where: string;
  value: unknown;
}

// The keys under which ClickHouse's JSON formats and common APIs put their rows.
const LIST_KEYS = ["ids", "data", "rows", "items", "results"];

const MAX_DEPTH = 100;

export function looksLikeJson(text: string): boolean {
  // Not {6F9619FF-…}, as Windows writes a GUID, nor a title in brackets.
  return /^\s*(\{\s*["}]|\[\s*([[\]{"'\d-]|null|$))/.test(text);
}

/** Ids from a JSON list, an object that holds one, or JSON Lines. Numbers keep every digit. */
export function readJson(text: string, wanted: Wanted): IdRow[] {
  const passed = limitPassedBy(text, { values: MAX_VALUES, items: MAX_ROWS, depth: MAX_DEPTH });
  if (passed === "depth") throw new InputError("This JSON is nested too deeply. Give a list of ids, or one id a line.");
  if (passed) throw passed === "items" ? tooManyRows() : tooManyValues();
  const items = readItems(text, wanted);
  if (items.length > MAX_ROWS) throw tooManyRows();
  const rows = items.map(({ where, value }) => ({ where, parts: partsOf(value, where, wanted) }));
  // A table written as lists may have its header as the first of them.
  const hasHeader = Array.isArray(items[0]?.value) && hasColumns(rows[0]?.parts ?? [], wanted);
  if (!hasHeader) return rows;
  const columns = findColumns(rows[0]?.parts ?? [], wanted, "Item 1");
  return rows.slice(1).map(({ where, parts }) => ({ where, parts: columns.map((column) => parts[column] ?? "") }));
}

function readItems(text: string, wanted: Wanted): Item[] {
  const filled = text.split("\n").flatMap((json, index) => (json.trim() === "" ? [] : [{ json, line: index + 1 }]));
  if (filled.length > 1 && isWholeValue(filled[0]?.json ?? "")) {
    if (filled.length > MAX_ROWS) throw tooManyRows();
    return filled.map(({ json, line }) => ({ where: `Line ${line}`, value: parseAt(json, line) }));
  }
  return listIn(parseAt(text, 1), wanted).map((value, index) => ({ where: `Item ${index + 1}`, value }));
}

function isWholeValue(json: string): boolean {
  try {
    JSON.parse(json);
    return true;
  } catch {
    return false;
  }
}

function parseAt(json: string, firstLine: number): unknown {
  try {
    return parse(json);
  } catch (error) {
    const message = error instanceof SyntaxError ? error.message : "It is nested too deeply";
    const [reason = "", position] = message.split(" at position ");
    const line = firstLine + json.slice(0, Number(position ?? 0)).split("\n").length - 1;
    throw new InputError(`Line ${line} is not valid JSON. ${reason.slice(0, 100)}. Mend it, or give one id a line.`);
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !isLosslessNumber(value);
}

function listIn(document: unknown, wanted: Wanted): unknown[] {
  if (!isRecord(document)) return Array.isArray(document) ? document : [document];
  const isOneRecord = hasColumns([...leavesOf(document).keys()], wanted);
  const lists = Object.keys(document).filter((key) => Array.isArray(document[key]));
  if (isOneRecord || lists.length === 0) return [document];
  const named = lists.filter((key) => LIST_KEYS.includes(key) || hasColumns([key], wanted));
  const [key, another] = lists.length === 1 ? lists : named;
  if (key === undefined || another !== undefined) {
    throw new InputError(`This JSON has several lists: ${lists.map(quote).join(", ")}. Give only the list of ids.`);
  }
  return document[key] as unknown[];
}

/** The values that are not lists, by dotted path. */
function leavesOf(record: Record<string, unknown>, prefix = "", leaves = new Map<string, unknown>()) {
  for (const [key, value] of Object.entries(record)) {
    if (isRecord(value)) leavesOf(value, `${prefix}${key}.`, leaves);
    else if (!Array.isArray(value)) leaves.set(prefix + key, value);
  }
  return leaves;
}

function partsOf(value: unknown, where: string, wanted: Wanted): string[] {
  const size = wanted.names.length;
  if (isRecord(value)) {
    const leaves = leavesOf(value);
    const paths = [...leaves.keys()];
    const isOnlyKey = !wanted.explicit && size === 1 && paths.length === 1;
    if (!isOnlyKey && !hasColumns(paths, wanted)) {
      throw noSuchColumn(paths, wanted, where, "Set the id column to the key that holds the ids.");
    }
    const values = [...leaves.values()];
    return (isOnlyKey ? [0] : findColumns(paths, wanted, where)).map((index) => textOf(values[index], where));
  }
  const parts: unknown[] = Array.isArray(value) ? value : [value];
  if (parts.length !== size) {
    throw new InputError(
      `${where} has ${parts.length} values, and the identity has ${size}. Give objects with named keys instead.`,
    );
  }
  return parts.map((part) => textOf(part, where));
}

function textOf(value: unknown, where: string): string {
  if (typeof value === "string") {
    if (/e\+/i.test(value)) checkNumberIntact(value, where);
    return value;
  }
  if (!isLosslessNumber(value)) throw new InputError(`${where} has no id: an id is a string or a whole number.`);
  const whole = asWhole(value.value);
  if (/^-?\d+$/.test(whole)) return whole;
  checkNumberIntact(value.value, where);
  throw new InputError(`${where}: ${value.value.slice(0, 60)} is not a whole number. If it is an id, quote it.`);
}
