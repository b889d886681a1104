import { z } from "zod";
import { parseDurationMs } from "@/lib/input/duration";
import { InputError } from "@/lib/input/errors";
import { formatCount } from "@/lib/wording/count";
import { ServiceError } from "./errors";

export { MAX_ID_BYTES } from "@/lib/input/ids/limits";

/** An object that refuses keys it does not know, so that a misspelt one is not silently ignored. */
export function fields<Shape extends z.ZodRawShape>(what: string, shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const takes = `It takes ${Object.keys(shape).join(", ")}.`;
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `${what} takes no "${issue.keys.join('" or "')}". ${takes}`
        : `${what} must be a JSON object. ${takes}`,
  });
}

/** Text as people paste it: trimmed, with one kind of line break. */
export function typedText(what: string, mostCharacters: number): z.ZodString {
  return z
    .string(`Give ${what} as text.`)
    .overwrite((text) => text.replace(/\r\n?/g, "\n").replaceAll("\0", "").trim())
    .max(mostCharacters, `Shorten ${what} to at most ${formatCount(mostCharacters)} characters.`);
}

export const typedLine = (what: string, mostCharacters: number): z.ZodString =>
  typedText(what, mostCharacters).overwrite((text) => text.replace(/[\s\p{Cc}]+/gu, " "));

export function oneOf<const Values extends readonly [string, ...string[]]>(
  what: string,
  values: Values,
): z.ZodEnum<{ [Value in Values[number]]: Value }> {
  return z.enum(values, `${what} must be one of ${values.join(", ")}.`);
}

export const pageLimit = (most: number): z.ZodNumber => {
  const message = `The limit must be a whole number from 1 to ${most}.`;
  return z.coerce.number<number>(message).int(message).min(1, message).max(most, message);
};

export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new ServiceError("invalid", issue?.message ?? "This cannot be read.", issue?.path[0]?.toString() ?? null);
}

/** Lays a parser's refusal at `field`, unless the parser names a field itself. */
export function parseField<T>(field: string, parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    if (error instanceof InputError) throw new ServiceError("invalid", error.message, error.field ?? field);
    throw error;
  }
}

const LONGEST_LIFE_MS = 3650 * 86_400_000;

/** When a link or a token that lasts for the typed duration ends. Null for `never`. */
export function expiryAfter(expiresIn: string): string | null {
  if (expiresIn.toLowerCase() === "never") return null;
  return parseField("expiresIn", () => {
    const ms = parseDurationMs(expiresIn);
    if (ms > LONGEST_LIFE_MS) throw new InputError("That is over ten years. Write never for one that does not expire.");
    return new Date(Date.now() + ms).toISOString();
  });
}
