import { z } from "zod";
import { parseCount } from "@/lib/input/count";
import { parseDurationMs } from "@/lib/input/duration";
import { attempt, InputError } from "@/lib/input/errors";
import { parseTimezone } from "@/lib/input/time";

// The kinds of value in the file. No message here repeats a value, since any of them may come from a secret.

/** The fix names the key, as in `topic: orders`, so that it can be pasted. */
export function expecting(what: string, example: string): (issue: z.core.$ZodRawIssue) => string {
  return ({ input }) => (input === undefined ? `This is missing. Add ${example}` : `This must be ${what}: ${example}`);
}

/** A set of keys. For an unknown key the issue's message lists the known ones, for `explainIssues` to choose from. */
export function section<Shape extends z.ZodRawShape>(
  example: string,
  shape: Shape,
): z.ZodObject<Shape, z.core.$strict> {
  const wrongType = expecting("a set of keys", example);
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? Object.keys(shape).join(", ") : wrongType(issue)),
  });
}

export function text(example: string): z.ZodString {
  return z
    .string({ error: expecting("a single value", example) })
    .trim()
    .min(1, `This is empty. Write ${example}`);
}

export const secret = z.string("This must be a single value. Put it in single quotes.");

export const flag = z.stringbool("This must be true or false.");

export const fieldPath = (example: string): z.ZodString =>
  text(example).regex(/^([^.]+(\.[^.]+)*)?$/, `This must be a name or a dotted path: ${example}`);

export const list = <Item extends z.ZodType>(item: Item, example: string): z.ZodArray<Item> =>
  z.array(item, { error: expecting("a list", example) });

/** For `z.preprocess`: one value may stand in place of a list. */
export const textAsList = (value: unknown): unknown => (typeof value === "string" ? [value] : value);
export const anyAsList = (value: unknown): unknown => (Array.isArray(value) ? value : [value]);

export const textList = (example: string): z.ZodType<string[]> =>
  z.preprocess(textAsList, list(text(example), example));

export function refuse(ctx: z.RefinementCtx, key: string | PropertyKey[], message: string): void {
  ctx.addIssue({ code: "custom", path: [key].flat(), message });
}

export const headerValue = (example: string): z.ZodString =>
  text(example).regex(/^[ -~]*$/, "This goes into a header, so it must be ASCII on one line.");

/** For a key that the model holds as null where the file leaves it out. */
export const orNull = <Schema extends z.ZodType>(schema: Schema): z.ZodDefault<z.ZodNullable<Schema>> =>
  schema.nullable().default(null);

/** Text that `parse` reads. Where it gives nothing or refuses, the mistake says `what` it must be, or else what the refusal does. */
export function parsed<T>(parse: (typed: string) => T | undefined, example: string, what?: string): z.ZodType<T> {
  return text(example).transform((typed, ctx) => {
    const read = attempt(() => parse(typed));
    if (read !== undefined && !(read instanceof InputError)) return read;
    const said = read instanceof InputError ? read.message : `Write ${example}`;
    ctx.addIssue(what === undefined ? said : `This must be ${what}: ${example}`);
    return z.NEVER;
  });
}

export const timezone = parsed(parseTimezone, "timezone: Europe/Berlin", "UTC or the name of a time zone");

export function duration(example: string): z.ZodType<number> {
  // Timers overflow at 24.8 days and then fire at once.
  return parsed(parseDurationMs, example, "a duration with its unit").refine(
    (ms) => ms <= 7 * 86_400_000,
    `This can be at most 7d: ${example}`,
  );
}

export function count(example: string): z.ZodType<number> {
  return parsed(parseCount, example, "a whole number");
}

export function httpUrl(example: string, credentialKeys = "username and password"): z.ZodType<string, string> {
  const hasCredentials = `This address has credentials in it. Take them out, and use the keys ${credentialKeys}.`;
  return text(example).transform((typed, ctx) => {
    const url = URL.parse(typed);
    if (typed.includes("@") || /[?&](user|username|password)=/i.test(typed)) ctx.addIssue(hasCredentials);
    else if (url?.protocol !== "http:" && url?.protocol !== "https:") {
      ctx.addIssue(`This must be an address that starts with http:// or https://, as in ${example}`);
    } else if (url.search || url.hash) ctx.addIssue(`This address can have no ? or # part. Write ${example}`);
    else return url.href.replace(/[/?#]+$/, "");
    return z.NEVER;
  });
}

const BROKERS = 'brokers: ["127.0.0.1:9092"]';

function isHostAndPort(address: string): boolean {
  const port = Number(/^(?:[\w.-]+|\[[\da-f:.]+\]):(\d{1,5})$/i.exec(address)?.[1]);
  return port >= 1 && port <= 65_535;
}

/** A list, or one text with commas as in Kafka's `bootstrap.servers`, which lets one variable hold them all. */
export const brokers = z.preprocess(
  textAsList,
  list(
    text(BROKERS)
      .transform((typed) => typed.split(",").map((address) => address.trim()))
      .refine(
        (addresses) => addresses.every(isHostAndPort),
        `Each broker must be host:port, with no scheme or credentials: ${BROKERS}`,
      ),
    BROKERS,
  )
    .min(1, `This list is empty. Write ${BROKERS}`)
    .transform((lists) => lists.flat()),
);
