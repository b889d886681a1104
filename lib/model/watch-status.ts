import { z } from "zod";
import { countSchema, type Outcome } from "./accounting";
import { type Check, checkSchema, type WatchSettings, type WatchStanding, watchStandingSchema } from "./watch";

/** The first that applies. Only `current` lets the latest check speak for the present. */
export const WATCH_CONDITIONS = ["overdue", "undecided", "starting", "current"] as const;
export type WatchCondition = (typeof WATCH_CONDITIONS)[number];

export const watchStatusSchema = z.object({
  state: z.enum(WATCH_CONDITIONS),
  everyMs: countSchema,
  /** Null until a server has begun to watch. */
  standing: watchStandingSchema.nullable(),
  /** Newest first. */
  checks: z.array(checkSchema),
});
export type WatchStatus = z.infer<typeof watchStatusSchema>;

/** A check takes time of its own, however short the interval. */
const LEAST_GRACE_MS = 30_000;

export function watchStatusOf(
  { everyMs, settleMs, undecidedAfterMs }: WatchSettings,
  standing: WatchStanding | null,
  checks: Check[],
  now: number,
): WatchStatus {
  const isOlder = (instant: string | null | undefined, ms: number): boolean =>
    typeof instant === "string" && now - Date.parse(instant) > ms;
  const graceMs = Math.max(everyMs, LEAST_GRACE_MS);
  const applies: Record<WatchCondition, boolean> = {
    // Checks that are on time can still be about the distant past, as after an outage.
    overdue: isOlder(standing?.nextCheckAt, graceMs) || isOlder(standing?.checkedUntil, settleMs + everyMs + graceMs),
    undecided: isOlder(standing?.undecidedSince, undecidedAfterMs),
    starting: !standing?.lastCheckAt,
    current: true,
  };
  return { state: WATCH_CONDITIONS.find((state) => applies[state]) ?? "current", everyMs, standing, checks };
}

/** A clean newest window is no green for the pipeline while an earlier loss stands, or watch cannot speak for the present. */
export function outcomeNow({ state, standing }: Pick<WatchStatus, "state" | "standing">, newest: Check): Outcome {
  if (newest.outcome !== "all-accounted-for") return newest.outcome;
  if (standing?.unrepaired) return "rows-missing";
  return state === "current" ? newest.outcome : "cannot-tell";
}
