import { Temporal } from "temporal-polyfill";

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)\s*(Z|[+-]\d\d(?::?\d\d)?)?)?$/;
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

/**
 * The instant that a record's time field names, or null if it names none. Text with no zone is read in `zone`.
 * A number's unit is told from its size, which is unambiguous from 1973 to 5138.
 */
export function eventTimeMs(text: string, zone: string): number | null {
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
