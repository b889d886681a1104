import { z } from "zod";
import { accountingSchema, countSchema, outcomeSchema } from "./accounting";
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
