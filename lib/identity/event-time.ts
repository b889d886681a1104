import { Temporal } from "temporal-polyfill";

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)\s*(Z|[+-]\d\d(?::?\d\d)?)?)?$/;
const EPOCH_MS = /^[1-9]\d{12}$/;
const EPOCH = /^\d+(\.\d+)?$/;

// One zone offset serves every time in the same minute, and working one out is slow.
const offsets = new Map<string, number>();

function zoneOffsetMs(wallMs: number, zone: string): number {
  const minuteMs = wallMs - (wallMs % 60_000);
  const key = `${zone} ${minuteMs}`;
  let offset = offsets.get(key);
  if (offset === undefined) {
    const wall = Temporal.PlainDateTime.from(new Date(minuteMs).toISOString().slice(0, -1));
    offset = minuteMs - wall.toZonedDateTime(zone).epochMilliseconds;
    if (offsets.size > 100_000) offsets.clear();
    offsets.set(key, offset);
  }
  return offset;
}

// Records come in the order of their times, more or less, so most are in the same minute as the one before.
const lastMinute = { text: "", suffix: "", zone: "", ms: 0 };
const MINUTE_LENGTH = "2026-01-01T00:00".length;
const SECONDS = /:[0-5]\d(?:\.\d{3,})?(?:Z|[+-]\d\d:\d\d|)$/y;
const OFFSET_LENGTH = "+00:00".length;

function digitsAt(text: string, from: number, count: number): number {
  let value = 0;
  for (let at = from; at < from + count; at++) value = 10 * value + text.charCodeAt(at) - 0x30;
  return value;
}

function offsetOf(text: string): string {
  const at = text.length - OFFSET_LENGTH;
  return at > MINUTE_LENGTH && (text[at] === "+" || text[at] === "-") ? text.slice(at) : "";
}

/**
 * The instant that a record's time field names, or null if it names none. Text with no zone is read in `zone`.
 * A number's unit is told from its size, which is unambiguous from 1973 to 5138.
 */
export function eventTimeMs(text: string, zone: string): number | null {
  SECONDS.lastIndex = MINUTE_LENGTH;
  // Without groups, since making their strings would be most of the work.
  if (!SECONDS.test(text)) return EPOCH_MS.test(text) ? Number(text) : anyTimeMs(text, zone);
  const hasFraction = text[MINUTE_LENGTH + 3] === ".";
  const withinMs =
    1000 * digitsAt(text, MINUTE_LENGTH + 1, 2) + (hasFraction ? digitsAt(text, MINUTE_LENGTH + 4, 3) : 0);
  const suffix = text[text.length - 1] === "Z" ? "Z" : offsetOf(text);
  const isKnown = lastMinute.text !== "" && lastMinute.suffix === suffix && lastMinute.zone === zone;
  if (isKnown && text.startsWith(lastMinute.text)) return lastMinute.ms + withinMs;
  const ms = anyTimeMs(text, zone);
  // "24:00" is a time only with no seconds.
  if (ms !== null && ms > 0 && text.slice(11, 13) !== "24") {
    Object.assign(lastMinute, { text: text.slice(0, MINUTE_LENGTH), suffix, zone, ms: ms - withinMs });
  }
  return ms;
}

function anyTimeMs(text: string, zone: string): number | null {
  if (EPOCH.test(text)) {
    const amount = Number(text);
    const perMs = [1e-3, 1, 1e3, 1e6].find((unit) => amount / unit >= 1e11 && amount / unit < 1e14);
    if (perMs === undefined) return null;
    return perMs < 1 ? Math.round(amount * 1000) : Number(BigInt(text.split(".")[0] ?? "") / BigInt(perMs));
  }
  const [, date, time = "00:00", offset] = ISO.exec(text) ?? [];
  if (date === undefined) return null;
  const suffix =
    offset === undefined || offset === "Z"
      ? "Z"
      : offset.replace(/^(...):?(..)?$/, (_all, h: string, m?: string) => `${h}:${m ?? "00"}`);
  const ms = Date.parse(`${date}T${time}${suffix}`);
  if (Number.isNaN(ms)) return null;
  return offset === undefined && zone !== "UTC" ? ms - zoneOffsetMs(ms, zone) : ms;
}
