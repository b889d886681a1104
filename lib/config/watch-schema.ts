import { z } from "zod";
import { parseDurationMs } from "@/lib/input/duration";
import type { WatchSettings } from "@/lib/model/watch";
import { duration, parsed, section, textList } from "./values";

const EVERY = "every: 5m";
const LONGEST_SETTLE_MS = 60_000;
const LEAST_PATIENCE_MS = 30 * 60_000;

/** `watch: true` takes every default. */
export const watch = z.preprocess(
  (value): unknown => (value === "true" ? {} : value === "false" ? undefined : value),
  section(`watch: { ${EVERY} }`, {
    every: duration(EVERY)
      .refine((ms) => ms >= 1000, `This must be at least 1s: ${EVERY}`)
      .default(5 * 60_000),
    settle: duration("settle: 1m").optional(),
    undecidedAfter: duration("undecidedAfter: 30m").optional(),
    groupWithin: duration("groupWithin: 1h").optional(),
    notify: textList("notify: [oncall]").optional(),
  })
    .transform(({ every, settle, undecidedAfter, groupWithin, notify }): WatchSettings => ({
      everyMs: every,
      settleMs: settle ?? Math.min(LONGEST_SETTLE_MS, Math.round(every / 5)),
      undecidedAfterMs: undecidedAfter ?? Math.max(LEAST_PATIENCE_MS, 3 * every),
      groupWithinMs: groupWithin ?? 0,
      notify: notify && [...new Set(notify)],
    }))
    .optional(),
);

const HOUR_MS = 3_600_000;
const CENTURY_MS = 36_500 * 24 * HOUR_MS;

/** At least an hour, so that `6m` for six months is a mistake and not the end of the data. */
function age(key: string, fallback: string) {
  const example = `${key}: 30d`;
  const parse = (typed: string): number => (typed === "forever" ? Infinity : parseDurationMs(typed));
  return parsed(parse, example, "forever, or a time in hours, days or weeks")
    .refine((ms) => ms >= HOUR_MS, `This must be at least 1h, and m is minutes: ${example}`)
    .transform((ms) => (ms > CENTURY_MS ? null : ms))
    .prefault(fallback);
}

/** How long each kind of data is kept, in milliseconds. Null is for ever. */
export const keep = section("keep: { cleanRuns: 2d, watchRuns: 30d, otherRuns: forever, history: 90d }", {
  cleanRuns: age("cleanRuns", "2d"),
  watchRuns: age("watchRuns", "30d"),
  otherRuns: age("otherRuns", "forever"),
  history: age("history", "90d"),
});

export const DEFAULT_KEEP = keep.parse({});
