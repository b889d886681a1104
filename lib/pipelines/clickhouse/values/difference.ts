import { bareType, integerRange, timeType } from "@/lib/kafka/identity/column-type";
import { eventTimeMs } from "@/lib/kafka/identity/event-time";
import { textFor } from "@/lib/kafka/identity/id-columns";
import { parseJson } from "@/lib/kafka/records/json";
import type { Tree } from "@/lib/kafka/records/tree";
import type { AlterationKind } from "@/lib/model/facts/values";
import { identifier, sql, type Sql } from "../client/sql";

/** `other`: they differ, and not in a way that a type does by itself. Null where they cannot be compared. */
export type Difference = Exclude<AlterationKind, "absent"> | "same" | "other" | null;

const LONGEST_TEXT = 256;
const MOST_ITEMS = 64;
const DAY_MS = 86_400_000;

const NUMBER = /^([+-]?)(\d{0,80})(?:\.(\d{0,80}))?(?:e([+-]?\d{1,2}))?$/i;
const PLACEHOLDER = /^\s*(null|none|nil|n\/?a|unknown|undefined|-*)\s*$/i;

/** A number without rounding: `units` of 10 to the power of minus `scale`. */
interface Exact {
  units: bigint;
  scale: number;
}

function exactOf(text: string): Exact | null {
  const [, sign, whole = "", fraction = "", exponent = "0"] = NUMBER.exec(text.trim()) ?? [];
  if (whole + fraction === "") return null;
  return { units: BigInt(`${sign === "-" ? "-" : ""}${whole}${fraction}`), scale: fraction.length - Number(exponent) };
}

/** In units of another scale, with any further digits cut off as ClickHouse does. */
const unitsAt = ({ units, scale }: Exact, to: number): bigint =>
  to >= scale ? units * 10n ** BigInt(to - scale) : units / 10n ** BigInt(scale - to);

function compareExact(sent: Exact, stored: Exact, scale: number, bits: number, type: string): Difference {
  const [kept, held] = [unitsAt(sent, scale), unitsAt(stored, scale)];
  const finest = Math.max(scale, sent.scale);
  const [whole, error] = [unitsAt(sent, finest), unitsAt(sent, finest) - unitsAt(stored, finest)];
  // A producer's 0.1 + 0.2 has digits past the fifteenth that nobody meant.
  const isNoise = finest > scale && (error * 10n ** 15n) ** 2n < whole ** 2n;
  if (error === 0n || isNoise) return "same";
  if (kept === held || (scale === 0 && Number(kept) === Number(held))) return "cut";
  const wraps = (width: number): boolean => [BigInt.asIntN(width, kept), BigInt.asUintN(width, kept)].includes(held);
  const { least = kept, most = kept } = integerRange(type) ?? {};
  const isClamped = (kept < least && held === least) || (kept > most && held === most);
  if (isClamped || [bits, 32, 64].some(wraps)) return "wrapped";
  return held === 0n ? "defaulted" : "other";
}

function compareNumbers(sent: string, stored: string, type: string): Difference {
  const [given, held] = [exactOf(sent), exactOf(stored)];
  if (!given) return sent.trim() === "" || /inf|nan/i.test(sent) ? null : held?.units === 0n ? "zeroed" : "other";
  if (type.includes("Float")) {
    const [a, b] = [Number(sent), Number(stored)];
    if (Math.abs(a - b) <= Math.abs(a) * (type === "BFloat16" ? 1e-2 : 1e-6) || Math.fround(a) === b) return "same";
    return stored.endsWith("inf") ? "wrapped" : b === 0 ? "defaulted" : "other";
  }
  const [, precision, scale = "0"] = /^Decimal\((\d+), (\d+)\)$/.exec(type) ?? [];
  const bits = precision ? 128 : Number(/\d+/.exec(type)?.[0]);
  return held && compareExact(given, held, Number(scale), bits, type);
}

// The last day that Date, DateTime and their wider forms can hold.
const LAST_DAY = /^(2149-06-06|2106-02-07|2299-12-31|2262-04-1)/;

/** Zones are another check's business, so any time within a day is the same. */
function compareTimes(sent: string, stored: string, type: string): Difference {
  const [givenMs, heldMs] = [eventTimeMs(sent, "UTC"), eventTimeMs(stored, "UTC")];
  // These stand for no time, and for one without end.
  if (heldMs === null || /^(0*|000[01]-.*|9999-.*)$/.test(sent) || PLACEHOLDER.test(sent)) return null;
  const isEpoch = Math.abs(heldMs) < DAY_MS;
  if (givenMs === null) return LAST_DAY.test(stored) ? "wrapped" : isEpoch && !exactOf(sent) ? "zeroed" : null;
  if (Math.abs(givenMs - heldMs) < 2 * DAY_MS) return "same";
  const isOutside = givenMs < (/32|64/.test(type) ? Date.UTC(1900, 0) : 0) || givenMs > Date.UTC(2106, 1, 7);
  return isOutside || LAST_DAY.test(stored) ? "wrapped" : isEpoch ? "defaulted" : "other";
}

/** Only the start of a long text is compared, so one that is cut further on counts as the same. */
function compareTexts(sent: string, stored: string): Difference {
  const held = stored.replace(/[\0\uFFFD]+$/, "");
  const isWhole = Buffer.byteLength(stored) < LONGEST_TEXT;
  if (!sent.startsWith(held)) return "other";
  if (!isWhole || sent.trimEnd().length <= held.length) return "same";
  if (held === "") return PLACEHOLDER.test(sent) ? null : "defaulted";
  return exactOf(sent) && Number(sent) === Number(held) ? "same" : "cut";
}

const isNumeric = (type: string): boolean => /^(U?Int\d|B?Float|Decimal)/.test(type);
const itemOf = (type: string): string => bareType(/^Array\((.*)\)$/.exec(type)?.[1] ?? "");

/** How to read a column for `differenceOf`. Null for a type that is not compared. */
export function cellOf(column: string, declared: string): Sql | null {
  const [name, type] = [identifier(column), bareType(declared)];
  if (isNumeric(itemOf(type)))
    return sql`toJSONString(arrayMap(item -> toString(item), arraySlice(${name}, 1, ${MOST_ITEMS})))`;
  if (/^(Fixed)?String/.test(type)) return sql`substring(toString(${name}), 1, ${LONGEST_TEXT})`;
  return isNumeric(type) || timeType(type) || /^(UUID|IPv[46])$/.test(type) ? sql`toString(${name})` : null;
}

/** What a column holds where an insert gave it nothing. */
export const isTypeDefault = (stored: string | null): boolean =>
  stored === null || /^([0.:\0-]*|\[\]|1970-01-01.*|1969-12-31.*|1900-01-01)$/.test(stored);

/** How a row's cell differs from its record's field. */
export function differenceOf(sent: Tree, stored: string | null, declared: string): Difference {
  const type = bareType(declared);
  if (Array.isArray(sent)) {
    const held = isNumeric(itemOf(type)) ? parseJson(Buffer.from(stored ?? "")) : null;
    if (!Array.isArray(held)) return null;
    if (held.length !== Math.min(sent.length, MOST_ITEMS)) return held.length === 0 ? "defaulted" : "other";
    const items = held.map((item, at) => differenceOf(sent[at] ?? null, textFor(item, "text"), itemOf(type)));
    return items.includes("other") ? "other" : (items.find((item) => item !== null && item !== "same") ?? "same");
  }
  const kind = integerRange(type) ? "integer" : type.includes("String") ? "text" : "other";
  const text = typeof sent === "boolean" && kind !== "text" ? String(Number(sent)) : textFor(sent, kind);
  if (text === null || type.startsWith("Array")) return null;
  // NULL is the honest way to store what cannot be read.
  if (stored === null) return isNumeric(type) && exactOf(text)?.units ? "defaulted" : null;
  if (isNumeric(type)) return compareNumbers(text, stored, type);
  if (timeType(type)) return compareTimes(text, stored, type);
  if (kind === "text") return compareTexts(text, stored);
  return !isTypeDefault(stored) ? "same" : isTypeDefault(text) || PLACEHOLDER.test(text) ? null : "zeroed";
}
