import { z } from "zod";
import { parseDurationMs } from "@/lib/input/duration";
import { InputError } from "@/lib/input/errors";
import { DEFAULT_KEEP, type KeepSettings } from "@/lib/model/keep";
import { section, text } from "./values";

const HOUR_MS = 3_600_000;
const CENTURY_MS = 36_500 * 24 * HOUR_MS;

/** At least an hour, so that `6m` for six months is a mistake and not the end of the data. */
function age(key: string, fallback: number | null) {
  const example = `${key}: 30d`;
  return text(example)
    .transform((typed, ctx) => {
      if (typed === "forever") return null;
      try {
        const ms = parseDurationMs(typed);
        if (ms >= HOUR_MS) return ms > CENTURY_MS ? null : ms;
        ctx.addIssue(`This must be at least 1h, and m is minutes: ${example}`);
      } catch (error) {
        if (!(error instanceof InputError)) throw error;
        ctx.addIssue(`This must be forever, or a time in hours, days or weeks: ${example}`);
      }
      return z.NEVER;
    })
    .optional()
    .transform((ms) => (ms === undefined ? fallback : ms));
}

export const keep = section("keep: { cleanRuns: 2d, watchRuns: 30d, otherRuns: forever, history: 90d }", {
  cleanRuns: age("cleanRuns", DEFAULT_KEEP.cleanRunsMs),
  watchRuns: age("watchRuns", DEFAULT_KEEP.watchRunsMs),
  otherRuns: age("otherRuns", DEFAULT_KEEP.otherRunsMs),
  history: age("history", DEFAULT_KEEP.historyMs),
}).transform((ages): KeepSettings => ({
  cleanRunsMs: ages.cleanRuns,
  watchRunsMs: ages.watchRuns,
  otherRunsMs: ages.otherRuns,
  historyMs: ages.history,
}));
