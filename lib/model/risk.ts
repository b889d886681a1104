import { z } from "zod";
import { evidenceSchema } from "./evidence";
import { instantSchema } from "./time";

export const riskCheckSchema = z.object({
  /** A stable id, such as `risk.no-dead-letter-topic`. */
  rule: z.string(),
  /** What is checked, in a few words. */
  title: z.string(),
  /** `high`: rows can go missing with no sign. `medium`: they can go wrong, or be harder to trace. */
  status: z.enum(["high", "medium", "unknown", "clear"]),
  /** What was found. Empty when clear. */
  detail: z.string(),
  /** Null when clear. For an unknown, how to let the check run. */
  fix: z.string().nullable(),
  evidence: z.array(z.string()),
});
export type RiskCheck = z.infer<typeof riskCheckSchema>;

/** How a pipeline is set up now, judged before any incident. It is not stored. */
export const riskReviewSchema = z.object({
  schemaVersion: z.literal(1),
  pipeline: z.string(),
  reviewedAt: instantSchema,
  /** The gravest first. */
  checks: z.array(riskCheckSchema),
  evidence: z.array(evidenceSchema),
});
export type RiskReview = z.infer<typeof riskReviewSchema>;
