import { z } from "zod";
import type { WatchSettings } from "@/lib/model/watch";
import { duration, expecting, section, text } from "./values";

const EVERY = "every: 5m";
const NOTIFY = "notify: [oncall]";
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
    notify: z
      .preprocess(
        (value) => (typeof value === "string" ? [value] : value),
        z.array(text(NOTIFY), { error: expecting("a list", NOTIFY) }),
      )
      .optional(),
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
