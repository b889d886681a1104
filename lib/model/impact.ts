import { z } from "zod";

/** What a pipeline means to the business, in its owners' words. */
export const impactSchema = z.object({
  /** What its records are, in the plural: "orders". */
  records: z.string(),
  /** Where they go, as it reads after "missing from": "the warehouse". */
  destination: z.string(),
  affects: z.array(z.string()),
});
export type Impact = z.infer<typeof impactSchema>;

export const DEFAULT_IMPACT: Impact = { records: "records", destination: "the database", affects: [] };
