import { z } from "zod";
import { accountingSchema, bucketSchema, countSchema, outcomeSchema } from "./accounting";
import { offsetSchema } from "./offset-map";
import { instantSchema } from "./time";

const sideSchema = z.object({
  id: z.string(),
  finishedAt: instantSchema,
  outcome: outcomeSchema,
  accounting: accountingSchema.nullable(),
});

export const changeSchema = z.enum(["recovered", "stillMissing", "undecided"]);
export type Change = z.infer<typeof changeSchema>;

/** Offsets that the earlier run found missing, and what the later one says of them. */
export const changedRangeSchema = z.object({
  partition: countSchema,
  firstOffset: offsetSchema,
  lastOffset: offsetSchema,
  before: bucketSchema,
  /** Null where the later run did not see these offsets. */
  after: bucketSchema.nullable(),
  change: changeSchema,
});
export type ChangedRange = z.infer<typeof changedRangeSchema>;

export const configChangesSchema = z.object({
  /** Null on the side where the key is not set. */
  changes: z.array(z.object({ key: z.string(), before: z.string().nullable(), after: z.string().nullable() })),
  /** Keys whose values are never stored, so that a change in them cannot be seen. */
  hiddenKeys: countSchema,
});
export type ConfigChanges = z.infer<typeof configChangesSchema>;

/** Two runs of one window, matched by offset and by id. A fall in the totals alone is never taken for a recovery. */
export const comparisonSchema = z.object({
  before: sideSchema,
  after: sideSchema,
  summary: z.string(),
  /** The next three sum to this. */
  missingBefore: countSchema,
  recovered: countSchema,
  stillMissing: countSchema,
  undecided: countSchema,
  newlyMissing: countSchema,
  /** Pending before, and in the table now. */
  caughtUp: countSchema,
  newDuplicates: countSchema,
  ranges: z.array(changedRangeSchema),
  /** Null where either run lacks the connector's config. */
  config: configChangesSchema.nullable(),
});
export type Comparison = z.infer<typeof comparisonSchema>;
