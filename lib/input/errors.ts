import { clip } from "@/lib/wording/count";

/** Something a person typed or uploaded cannot be read with certainty. The message gives the reason and the fix. */
export class InputError extends Error {
  override name = "InputError";

  /** `field` is set only by a parser that reads several fields. */
  constructor(
    message: string,
    readonly field: string | null = null,
  ) {
    super(message);
  }
}

/** A value as a message shows it: in quotes, on one line, and short. */
export function quote(value: string): string {
  return JSON.stringify(clip(value, 61));
}

/** What `read` gives, or its refusal. */
export function attempt<T>(read: () => T): T | InputError {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

/** Lays a refusal of `read` at `field`. */
export function inField<T>(field: string, read: () => T): T {
  const result = attempt(read);
  if (result instanceof InputError) throw new InputError(result.message, field);
  return result;
}
