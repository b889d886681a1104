import { LosslessNumber, parse } from "lossless-json";
import { notTooDeep } from "@/lib/model/nesting";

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
