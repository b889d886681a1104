import { Temporal } from "temporal-polyfill";
import { InputError, quote } from "./errors";

const EXAMPLES = "2026-12-24 01:00, 2026-12-24T01:00:00Z, epoch seconds or milliseconds, or now";
const DATE = String.raw`(?<year>\d{4})[-/](?<month>\d{1,2})[-/](?<day>\d{1,2})`;
const CLOCK = String.raw`(?<hour>\d{1,2}):(?<minute>\d{2})(?::(?<second>\d{2})(?:[.,](?<fraction>\d{1,9}))?)?`;
const ZONE = String.raw`(?<utc>Z|UTC|GMT)?(?<offset>[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?`;
const WRITTEN = new RegExp(String.raw`^${DATE}(?:(?:T|\s+)${CLOCK})?(?:(?<=:\d\d|[.,]\d+|\s)|\s|$)\s*${ZONE}$`, "i");

/** Epoch milliseconds. A time without a zone is read in `timezone`. */
export function parseTimeMs(typed: string, timezone: string, now: Date): number {
  const text = typed.trim();
  if (text.toLowerCase() === "now") return now.getTime();
  if (/^\d{10}(\.\d{1,9})?$/.test(text)) return Math.round(Number(text) * 1000);
  if (/^\d{13}$/.test(text)) return Number(text);
  const parts = WRITTEN.exec(text)?.groups;
  if (!parts) throw new InputError(`${quote(text)} ${whyUnreadable(text)}`);

  const local = toPlain(text, parts);
  const zone = parts.offset ?? (parts.utc ? "UTC" : timezone);
  // A date alone means the start of that day, which is not midnight where the clocks skip midnight.
  if (parts.hour === undefined) return local.toPlainDate().toZonedDateTime(zone).epochMilliseconds;

  const earlier = local.toZonedDateTime(zone, { disambiguation: "earlier" });
  const later = local.toZonedDateTime(zone, { disambiguation: "later" });
  if (earlier.equals(later)) return earlier.epochMilliseconds;
  const reason = earlier.toPlainDateTime().equals(local)
    ? `came twice in ${zone}, as the clocks went back`
    : `does not exist in ${zone}, as the clocks went forward`;
  throw new InputError(`${quote(text)} ${reason}. Add the offset that you mean: ${earlier.offset} or ${later.offset}.`);
}

function toPlain(text: string, parts: Partial<Record<string, string>>): Temporal.PlainDateTime {
  const number = (name: string) => Number(parts[name] ?? 0);
  try {
    return new Temporal.PlainDateTime(
      number("year"),
      number("month"),
      number("day"),
      number("hour"),
      number("minute"),
      number("second"),
      Number((parts.fraction ?? "").padEnd(3, "0").slice(0, 3)),
    );
  } catch {
    throw new InputError(
      `${quote(text)} is not on the calendar or the clock. Write year-month-day and a 24-hour time.`,
    );
  }
}

function whyUnreadable(text: string): string {
  if (/^\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}\b/.test(text)) {
    return "is ambiguous: in this form some put the day first and some the month. Write the year first: 2026-12-24.";
  }
  if (/^\d+$/.test(text)) {
    return "is ambiguous: epoch seconds have 10 digits and milliseconds 13. Write a date like 2026-12-24.";
  }
  if (/^\d{1,2}:\d{2}(:\d{2})?$/.test(text)) return `has no date. Write it like 2026-12-24 ${text}.`;
  if (/\d\s*[ap]m$/i.test(text)) return "uses a 12-hour clock. Write a 24-hour time, like 2026-12-24 13:00.";
  if (/:\d\d\s*[A-Z]{2,5}$/.test(text)) {
    return "ends in a zone abbreviation, and those are ambiguous. Write an offset such as +01:00, or set the time zone.";
  }
  return `is not a time. Write it like ${EXAMPLES}.`;
}

/** An IANA zone name, in its proper case. */
export function parseTimezone(typed: string): string {
  const text = typed.trim();
  if (/^(utc|gmt|z)$/i.test(text)) return "UTC";
  // Abbreviations are left out even where the runtime knows them: IST and CST each name three zones.
  if (/^[a-z]+(\/[\w+-]+)+$/i.test(text)) {
    try {
      return Temporal.Instant.fromEpochMilliseconds(0).toZonedDateTimeISO(text).timeZoneId;
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
    }
  }
  throw new InputError(`${quote(text)} is not a time zone. Use a name such as UTC, Europe/Berlin or Asia/Tokyo.`);
}

/** A calendar day in a zone, from its start to the next one's. */
export function parseDay(typed: string, timezone: string, now: Date): { from: string; to: string } {
  const text = typed.trim();
  const back = ["today", "yesterday"].indexOf(text.toLowerCase());
  if (back < 0 && !new RegExp(`^${DATE}$`).test(text))
    throw new InputError(`${quote(text)} is not a day. Write it like 2026-12-24, or today or yesterday.`);
  const atMs = back < 0 ? parseTimeMs(text, timezone, now) : now.getTime();
  const day = Temporal.Instant.fromEpochMilliseconds(atMs)
    .toZonedDateTimeISO(timezone)
    .toPlainDate()
    .subtract({ days: Math.max(0, back) });
  const startOf = (date: Temporal.PlainDate): string =>
    new Date(date.toZonedDateTime(timezone).epochMilliseconds).toISOString();
  return { from: startOf(day), to: startOf(day.add({ days: 1 })) };
}
