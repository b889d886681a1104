import parseDuration from "parse-duration";
import { InputError, quote } from "./errors";

const UNIT = "ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?";
// The library skips what it does not know, and would read 1,5h as 15 hours.
const TERMS = new RegExp(String.raw`^(\d+(\.\d+)?\s*(${UNIT})\s*)+$`, "i");

/** `90s`, `1h30m`, `2 hours`. A day is 24 hours, whatever the clocks do. */
export function parseDurationMs(typed: string): number {
  const text = typed.trim();
  const totalMs = TERMS.test(text) ? parseDuration(text) : null;
  if (totalMs === null) {
    throw new InputError(`${quote(text)} is not a duration. Write it like 90s, 15m, 2h, 1d or 1h30m.`);
  }
  if (/\d\s*M(?![A-Za-z])/.test(text)) {
    throw new InputError(`In ${quote(text)}, M could be minutes or months. Write m or d.`);
  }
  if (totalMs < 1) throw new InputError(`${quote(text)} is no time at all. Give a duration above zero.`);
  if (totalMs > Number.MAX_SAFE_INTEGER) throw new InputError(`${quote(text)} is too long. Give a shorter duration.`);
  return Math.round(totalMs);
}
