import { isLosslessNumber, parse } from "lossless-json";

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value) && !isLosslessNumber(value);

/** Undefined where the text is not JSON. Numbers keep their digits, since a double cannot hold a 64-bit id. */
export function parseExactly(text: string): unknown {
  try {
    return parse(text);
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
