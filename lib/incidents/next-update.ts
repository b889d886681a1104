import { parseDurationMs } from "@/lib/input/duration";
import { InputError, quote } from "@/lib/input/errors";
import { parseTimeMs } from "@/lib/input/time";
import { dayIn } from "@/lib/wording/time";

const DAY_MS = 86_400_000;
const YEAR_MS = 366 * DAY_MS;

/** "9:30", "9am" or "2:15 p.m." on the 24-hour clock. Null for anything else. */
function clockIn(typed: string): string | null {
  const [, hour, minute, half] = /^(?:at\s+)?(\d{1,2})(?::(\d{2}))?\s*(?:([ap])\.?m\.?)?$/i.exec(typed) ?? [];
  if (!hour || (!minute && !half)) return null;
  const hours = Number(hour);
  if (Number(minute ?? 0) > 59 || (half ? hours < 1 || hours > 12 : hours > 23)) {
    throw new InputError(`${quote(typed)} is not on the clock. Write it like 9am or 14:00.`);
  }
  return `${half ? (hours % 12) + (half.toLowerCase() === "p" ? 12 : 0) : hours}:${minute ?? "00"}`;
}

function instantIn(typed: string, zone: string, now: Date): number {
  const clock = clockIn(typed);
  if (clock) {
    const today = dayIn(now.getTime(), zone);
    const ms = parseTimeMs(`${today} ${clock}`, zone, now);
    return ms > now.getTime() ? ms : parseTimeMs(`${dayIn(Date.parse(today) + DAY_MS, "UTC")} ${clock}`, zone, now);
  }
  // Ten digits and more are an epoch time.
  const bare = /^(?:in\s+)?(\d{1,9}(?:\.\d+)?)$/i.exec(typed)?.[1];
  if (bare) throw new InputError(`${quote(typed)} has no unit. Write ${bare}m or ${bare}h, or a time such as 14:00.`);
  const span = /^(?:in\s+)?([\d.]+\s*[a-z].*)$/i.exec(typed)?.[1];
  return span ? now.getTime() + parseDurationMs(span) : parseTimeMs(typed, zone, now);
}

/** A duration from now, a date and time, or a time of day, which is the next time that the clocks show it. */
export function parseNextUpdateMs(typed: string, zone: string, now: Date): number {
  const ms = instantIn(typed, zone, now);
  if (ms < now.getTime()) throw new InputError(`${quote(typed)} has passed. Give a time to come, such as 30m or 9am.`);
  if (ms - now.getTime() > YEAR_MS) throw new InputError("Give a time within a year of today.");
  return ms;
}
