import { z } from "zod";
import { accountingSchema, countSchema, outcomeSchema, type Outcome } from "./accounting";
import { instantSchema, windowSchema } from "./time";

export interface WatchSettings {
  everyMs: number;
  /** A check stops this far short of the present, so that most of its records have had time to arrive. */
  settleMs: number;
  /** How long records may stay undecided before that is an alert. */
  undecidedAfterMs: number;
  /** A loss that follows another within this time joins its incident, and calls nobody. */
  groupWithinMs: number;
  /** The names of the webhooks to call. */
  notify?: string[];
}

/** One stretch of a watched pipeline's time, with the latest word on it. It holds only counts, so viewers get it too. */
export const checkSchema = z.object({
  window: windowSchema,
  checkedAt: instantSchema,
  durationMs: countSchema,
  /** Null once the run has been pruned. */
  runId: z.string().nullable(),
  /** `cannot-tell` also where the run did not finish. */
  outcome: outcomeSchema,
  accounting: accountingSchema.nullable(),
  /** Some of it is pending or unknown, and it will be checked again. */
  open: z.boolean(),
  /** Records that an earlier check of this window found missing, and that are back. Left out where there are none. */
  repaired: countSchema.optional(),
});
export type Check = z.infer<typeof checkSchema>;

export const watchStandingSchema = z.object({
  /** Where the next check begins. Null before the first. */
  checkedUntil: instantSchema.nullable(),
  lastCheckAt: instantSchema.nullable(),
  nextCheckAt: instantSchema,
  /** When the oldest window that is still undecided was first checked. */
  undecidedSince: instantSchema.nullable(),
  /** Missing records that checks have found since the watch began, each counted once. */
  missingFound: countSchema,
  /** Only while some of them are not back, and their incident is not resolved. */
  unrepaired: z.literal(true).optional(),
});
export type WatchStanding = z.infer<typeof watchStandingSchema>;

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
