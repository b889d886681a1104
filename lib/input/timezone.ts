import { Temporal } from "temporal-polyfill";
import { InputError, quote } from "./errors";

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
