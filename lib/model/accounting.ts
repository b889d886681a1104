import { z } from "zod";

export const BUCKETS = [
  "present",
  "pending",
  "deadLettered",
  "misplaced",
  "byDesign",
  "removed",
  "lost",
  "neverProduced",
  "unknown",
] as const;

export const bucketSchema = z.enum(BUCKETS);
export type Bucket = z.infer<typeof bucketSchema>;

export const isInTable = (bucket: Bucket): boolean => bucket === "present" || bucket === "misplaced";

/** The buckets of records that should have a row and will not get one by themselves. */
export const MISSING_BUCKETS = ["lost", "deadLettered", "removed", "neverProduced"] as const;

export const isMissing = (bucket: Bucket | null): boolean => MISSING_BUCKETS.some((missing) => missing === bucket);

const GRAVEST_FIRST: Bucket[] = [
  "lost",
  "neverProduced",
  "deadLettered",
  "removed",
  "unknown",
  "misplaced",
  "pending",
  "present",
  "byDesign",
];

export const byGravity = (a: Bucket, b: Bucket): number => GRAVEST_FIRST.indexOf(a) - GRAVEST_FIRST.indexOf(b);

export const BUCKET_LABELS: Record<Bucket, string> = {
  present: "present",
  pending: "pending",
  deadLettered: "dead-lettered",
  misplaced: "misplaced",
  byDesign: "no row expected",
  removed: "removed",
  lost: "lost",
  neverProduced: "never produced",
  unknown: "unknown",
};

export const countSchema = z.number().int().nonnegative();

/** The buckets sum to `total`. `duplicates` counts surplus rows and stands apart, so it never cancels a loss. */
export const accountingSchema = z.object({
  total: countSchema,
  present: countSchema,
  pending: countSchema,
  deadLettered: countSchema,
  misplaced: countSchema,
  byDesign: countSchema,
  removed: countSchema,
  lost: countSchema,
  neverProduced: countSchema,
  unknown: countSchema,
  duplicates: countSchema,
  /** Records whose row has a wrong value. They are in the table, and stand apart too. Absent in a run that predates the check. */
  altered: countSchema.optional(),
});
export type Accounting = z.infer<typeof accountingSchema>;

export const missingIn = (accounting: Accounting | null): number =>
  MISSING_BUCKETS.reduce((sum, bucket) => sum + (accounting?.[bucket] ?? 0), 0);

/** Rows that are there, and wrong. */
export function wrongIn(accounting: Accounting | null): number {
  const { misplaced = 0, duplicates = 0, altered = 0 } = accounting ?? {};
  return misplaced + duplicates + altered;
}

/** In order of precedence: a run gets the first that applies. */
export const OUTCOMES = [
  "rows-missing",
  "cannot-tell",
  "delayed",
  "rows-wrong",
  "stage-failing",
  "all-accounted-for",
] as const;
export const outcomeSchema = z.enum(OUTCOMES);
export type Outcome = z.infer<typeof outcomeSchema>;

export const OUTCOME_LABELS: Record<Outcome, string> = {
  "rows-missing": "Rows missing",
  "cannot-tell": "Cannot tell",
  delayed: "Delayed",
  "rows-wrong": "Rows wrong",
  "stage-failing": "Stage failing",
  "all-accounted-for": "All accounted for",
};
