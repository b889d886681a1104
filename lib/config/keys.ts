export type Keys = Partial<Record<string, unknown>>;

/** A part of the file that has not been validated, if it is a set of keys. */
export function keysOf(value: unknown): Keys | undefined {
  return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
}
