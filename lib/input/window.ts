import type { Window } from "@/lib/model/time";
import { parseDurationMs } from "./duration";
import { inField, InputError } from "./errors";
import { parseTimeMs } from "./time";

const MAX_DAYS = 31;
const MAX_WINDOW_MS = MAX_DAYS * 86_400_000;
const TOO_LONG = `A window can be at most ${MAX_DAYS} days long. Split it into several runs.`;

/** Either `last`, or `from` and `to`. A window that ends in the future is cut at `now`. */
export function parseWindow(typed: { from?: string; to?: string; last?: string }, timezone: string, now: Date): Window {
  const { from, to, last } = typed;
  const nowMs = now.getTime();
  if (last !== undefined) {
    if (from !== undefined || to !== undefined) {
      throw new InputError("Give a duration, or a start and an end, but not both.", "last");
    }
    const lengthMs = inField("last", () => parseDurationMs(last));
    if (lengthMs > MAX_WINDOW_MS) throw new InputError(TOO_LONG, "last");
    return { from: iso(nowMs - lengthMs), to: iso(nowMs) };
  }
  if (from === undefined) throw new InputError("Give the window's start and end, or a duration such as 2h.", "from");
  if (to === undefined) throw new InputError('Give the end of the window too. It can be "now".', "to");

  const fromMs = inField("from", () => parseTimeMs(from, timezone, now));
  const toMs = inField("to", () => parseTimeMs(to, timezone, now));
  if (fromMs > nowMs) {
    throw new InputError(
      `The window starts in the future, at ${iso(fromMs)}; it is now ${iso(nowMs)}. ` +
        `Times without a zone are read in ${timezone}.`,
      "from",
    );
  }
  const endMs = Math.min(toMs, nowMs);
  if (endMs <= fromMs) {
    throw new InputError(
      `The window must end after it starts, but runs from ${iso(fromMs)} to ${iso(endMs)}. ` +
        "The end is not included, and a date alone means the start of that day.",
      "to",
    );
  }
  if (endMs - fromMs > MAX_WINDOW_MS) throw new InputError(TOO_LONG, "from");
  if (fromMs < 0) throw new InputError("The window starts before 1970, where Kafka's timestamps begin.", "from");
  return { from: iso(fromMs), to: iso(endMs) };
}

function iso(epochMs: number): string {
  return new Date(epochMs).toISOString();
}
