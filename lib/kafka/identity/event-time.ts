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

// Records come in the order of their times, more or less, so most differ from the one before only in their seconds.
const last = { head: "", tail: "", length: 0, digitsEnd: 0, zone: "", minuteMs: 0 };
const SECONDS_AT = "2026-01-01T00:00:".length;
const WITH_SECONDS = /^.{11}(?:[01]\d|2[0-3]):\d\d:[0-5]\d(?:\.\d+)?/;
// What each digit from the tens of the seconds on is worth, in milliseconds.
const WORTH = [10_000, 1000, 0, 100, 10, 1];

/** The milliseconds into its minute, if the text has the last one's shape, minute and offset. */
function withinLastMinute(text: string): number | null {
  const { head, tail, length, digitsEnd } = last;
  if (text.length !== length || text.indexOf(head) !== 0 || text.indexOf(tail, digitsEnd) !== digitsEnd) return null;
  let ms = 0;
  for (let at = SECONDS_AT; at < digitsEnd; at++) {
    const code = text.charCodeAt(at);
    if (at === SECONDS_AT + 2) {
      if (code !== 0x2e) return null;
    } else if (code < 0x30 || code > 0x39) return null;
    else ms += (code - 0x30) * (WORTH[at - SECONDS_AT] ?? 0);
  }
  return ms < 60_000 ? ms : null;
}

/**
 * The instant that a record's time field names, or null if it names none. Text with no zone is read in `zone`.
 * A number's unit is told from its size, which is unambiguous from 1973 to 5138.
 */
export function eventTimeMs(text: string, zone: string): number | null {
  const withinMs = zone === last.zone ? withinLastMinute(text) : null;
  if (withinMs !== null) return last.minuteMs + withinMs;
  if (EPOCH_MS.test(text)) return Number(text);
  const ms = anyTimeMs(text, zone);
  const digitsEnd = WITH_SECONDS.exec(text)?.[0].length;
  if (ms !== null && ms > 0 && digitsEnd !== undefined) {
    const [head, tail] = [text.slice(0, SECONDS_AT), text.slice(digitsEnd)];
    Object.assign(last, { head, tail, length: text.length, digitsEnd, zone });
    last.minuteMs = ms - (withinLastMinute(text) ?? 0);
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
