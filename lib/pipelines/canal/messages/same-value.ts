import { splitNumber } from "lossless-json";
import { eventTimeMs } from "@/lib/kafka/identity/event-time";
import type { Sighting } from "@/lib/model/facts/records";
import { isNumber, isObject, parseExactly } from "./json";

export const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d{1,4})?$/i;
export const DATE = /^\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?$/;
const TRUTHS = new Map([
  ["1", true],
  ["true", true],
  ["0", false],
  ["false", false],
]);

function sameNumber(a: string, b: string): boolean {
  if (!NUMBER.test(a) || !NUMBER.test(b)) return false;
  const [x, y] = [splitNumber(a), splitNumber(b)];
  return x.digits === y.digits && (x.digits === "0" || (x.sign === y.sign && x.exponent === y.exponent));
}

const ownValue = (object: Record<string, unknown>, key: string): unknown =>
  Object.hasOwn(object, key) ? object[key] : null;

/** With `merged`, an object may have more keys than expected, since a partial update never takes one away. */
function sameJson(expected: unknown, held: unknown, merged: boolean): boolean {
  if (isNumber(expected)) return isNumber(held) && sameNumber(expected.value, held.value);
  if (Array.isArray(expected)) {
    return (
      Array.isArray(held) &&
      held.length === expected.length &&
      expected.every((item, index) => sameJson(item, held[index], false))
    );
  }
  if (!isObject(expected) || !isObject(held)) return expected === held;
  const keys = Object.keys(merged ? expected : { ...expected, ...held });
  return keys.every((key) => sameJson(ownValue(expected, key), ownValue(held, key), merged));
}

function isExactly(text: string | null, held: unknown): boolean {
  if (text === null || held === null || typeof held === "string") return text === held;
  if (typeof held === "boolean") return TRUTHS.get(text.toLowerCase()) === held;
  return isNumber(held) ? sameNumber(text, held.value) : sameJson(parseExactly(text), held, false);
}

/** The adapter writes the column's own wall clock with its zone's offset. Other writers convert it. */
function sameTime(text: string, held: string, zone: string): boolean {
  const wallOf = (time: string): number | null =>
    eventTimeMs(time.replace(/(?<=:\d\d(\.\d+)?)(Z|[+-][\d:]+)$/, ""), "UTC");
  const wall = wallOf(text);
  return wall !== null && (wall === wallOf(held) || eventTimeMs(text, zone) === eventTimeMs(held, zone));
}

function sameRounded(text: string, held: string, type: string | undefined): boolean {
  if (!NUMBER.test(text)) return false;
  if (type === "float" || type === "half_float") return Math.fround(Number(text)) === Math.fround(Number(held));
  if (type === "double") return Number(text) === Number(held);
  return /^(long|integer|short|byte)$/.test(type ?? "") && sameNumber(text.replace(/\.\d+$/, ""), held);
}

/** Whether the document's value is what one of the adapter's conversions makes of the text. */
function isConverted(text: string | null, held: unknown, type: string | undefined, zone: string): boolean {
  if (text === null) return false;
  if (held === null) return text.startsWith("0000-00-00") || (type === "object" && /^(null)?$/.test(text));
  if (typeof held === "boolean") return NUMBER.test(text) && held === (Number(text) !== 0);
  if (isNumber(held)) return DATE.test(text) ? sameTime(text, held.value, zone) : sameRounded(text, held.value, type);
  if (typeof held === "string") {
    if (DATE.test(text)) return sameTime(text, held, zone);
    if (type === "binary") return Buffer.from(text, "latin1").toString("base64") === held;
    return (
      sameNumber(text, held) || (/^[[{]/.test(text) && sameJson(parseExactly(text) ?? text, parseExactly(held), false))
    );
  }
  if (Array.isArray(held)) {
    const isFlat = !held.some((item) => isObject(item) || Array.isArray(item));
    return isFlat && [",", ";", "|"].some((separator) => held.map(String).join(separator) === text);
  }
  const point = type === "geo_point" && /^([^,]+),([^,]+)$/.exec(text);
  return sameJson(parseExactly(point ? `{"lat":${point[1] ?? ""},"lon":${point[2] ?? ""}}` : text), held, true);
}

export function holds(text: string | null, held: unknown, type: string | undefined, zone: string): boolean {
  return isExactly(text, held) || isConverted(text, held, type, zone);
}

/** Which side of a change a document's value is on. */
export function sightingOf(
  change: { before: string | null; after: string | null },
  held: unknown,
  type: string | undefined,
  zone: string,
): Sighting {
  if (isExactly(change.after, held)) return "new";
  const old = holds(change.before, held, type, zone);
  if (isConverted(change.after, held, type, zone)) return old ? "either" : "new";
  return old ? "old" : "other";
}
