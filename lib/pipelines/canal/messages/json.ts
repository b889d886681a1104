import { LosslessNumber, parse } from "lossless-json";
import { distinct } from "@/lib/model/grouping";
import { notTooDeep } from "@/lib/model/nesting";
import type { IndexTarget } from "@/lib/model/search-index";

/** The library's own test takes any object with the key `isLosslessNumber` for one. */
export const isNumber = (value: unknown): value is LosslessNumber => value instanceof LosslessNumber;

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isNumber(value);

/** Undefined where the text is not JSON. Numbers keep their digits, since a double cannot hold a 64-bit id. */
export function parseExactly(text: string): unknown {
  try {
    return notTooDeep(parse(text), text.length);
  } catch {
    return undefined;
  }
}

/** A name that itself holds a dot wins over the nested reading of it. */
export function valueAt(root: unknown, path: string): unknown {
  if (!isObject(root)) return undefined;
  if (Object.hasOwn(root, path)) return root[path];
  const dot = path.indexOf(".");
  return dot > 0 ? valueAt(valueAt(root, path.slice(0, dot)), path.slice(dot + 1)) : undefined;
}

export function camelCase(column: string): string {
  const words = column === column.toUpperCase() ? column.toLowerCase() : column;
  return words.replace(/(?<=[^_])_+(.)/g, (_all, first: string) => first.toUpperCase());
}

/** The names that a column may have in a document, the likeliest first. */
export function fieldNamesFor(column: string, { fields }: Pick<IndexTarget, "fields">): string[] {
  const given = Object.entries(fields).find(([name]) => name.toLowerCase() === column.toLowerCase());
  return given ? [given[1]] : distinct([column, camelCase(column)]);
}

export const isIgnored = (column: string, { ignored }: Pick<IndexTarget, "ignored">): boolean =>
  ignored.some((name) => name.toLowerCase() === column.toLowerCase());
