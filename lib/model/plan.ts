import { z } from "zod";
import { bucketSchema, countSchema } from "./accounting";
import { amongSeveral, offsetSchema, rangeSchema } from "./offset-map";
import { instantSchema } from "./time";

/** A record that does not seem to fit the table. It is inferred from the column's type: ClickHouse was not asked. */
export const suspectSchema = z.object({
  topic: amongSeveral,
  partition: countSchema,
  offset: offsetSchema,
  id: z.string().nullable(),
  /** Null where the whole record is at fault, as when it is not JSON. */
  column: z.string().nullable(),
  /** One sentence, with the value and the type. */
  problem: z.string(),
  certainty: z.literal("inferred"),
});
export type Suspect = z.infer<typeof suspectSchema>;

export const deadBatchSchema = z.object({
  partition: countSchema,
  firstOffset: offsetSchema,
  lastOffset: offsetSchema,
  records: countSchema,
  /** Of those, how many have a row all the same. Replaying them would duplicate it. */
  alreadyInTable: countSchema,
  suspects: z.array(suspectSchema),
});
export type DeadBatch = z.infer<typeof deadBatchSchema>;

export const deadLetterCauseSchema = z.object({
  topic: amongSeveral,
  /** The root cause of the first batch. The others differ only in the values that they quote. */
  cause: z.string(),
  /** `trace`: the dead letter's stack trace. `query_log`: the failed insert, where the letters have no headers. */
  takenFrom: z.enum(["trace", "query_log", "none"]),
  records: countSchema,
  alreadyInTable: countSchema,
  batchCount: countSchema,
  /** The first 200. */
  batches: z.array(deadBatchSchema),
});
export type DeadLetterCause = z.infer<typeof deadLetterCauseSchema>;

/** The window's records that are in the dead-letter topic, by root cause, the largest first. */
export const triageSchema = z.object({
  topic: z.string(),
  records: countSchema,
  alreadyInTable: countSchema,
  /** False where only part of the topic could be read. */
  complete: z.boolean(),
  causes: z.array(deadLetterCauseSchema),
  evidence: z.array(z.string()),
});
export type Triage = z.infer<typeof triageSchema>;

/** `upstream`: Kafka does not have it, so only the producer can send it again. `database`: the one that canal follows. */
export const replaySourceSchema = z.enum(["topic", "dead-letter-topic", "upstream", "database"]);
export type ReplaySource = z.infer<typeof replaySourceSchema>;

export const planRangeSchema = rangeSchema.extend({
  records: countSchema,
  source: replaySourceSchema,
  /** About when the source may delete the first of them. Null where it will not, or that is unknown. */
  until: instantSchema.nullable(),
});
export type PlanRange = z.infer<typeof planRangeSchema>;

/** One missing record. An id that was never produced has no partition or offset. */
export const planRecordSchema = z.object({
  topic: amongSeveral,
  id: z.string().nullable(),
  partition: countSchema.nullable(),
  offset: offsetSchema.nullable(),
  /** Only where the pipeline has an `eventTime` and the record's could be read. */
  eventTime: instantSchema.optional(),
  /** A hash of its key and value, by which a replay is known. Left out where fields are masked, since it could give one away. */
  digest: z.number().optional(),
  bucket: bucketSchema,
  source: replaySourceSchema,
});
export type PlanRecord = z.infer<typeof planRecordSchema>;

export const planStepSchema = z.object({
  kind: z.enum(["stop-loss", "save", "mend", "replay", "resend", "verify"]),
  title: z.string(),
  detail: z.string(),
  /** Lines for a POSIX shell, for the engineer to run. Rowtrace never runs them. */
  command: z.string().nullable(),
});
export type PlanStep = z.infer<typeof planStepSchema>;

/** A file that `rowtrace replay save` writes, and where it reads the records of `topic` for it. */
export const planFileSchema = rangeSchema.pick({ topic: true, cluster: true }).extend({
  name: z.string(),
  reads: z.array(
    rangeSchema.omit({ bucket: true, cluster: true }).extend({
      /** Only for a dead letter: the record that it is a copy of. */
      letterOf: z.object({ partition: countSchema, offset: offsetSchema }).optional(),
    }),
  ),
});
export type PlanFile = z.infer<typeof planFileSchema>;

export const planWarningSchema = z.object({
  /** Whether a replay would write rows twice, be deduplicated away, or do other harm. */
  kind: z.enum(["duplicates", "deduplicated", "other"]),
  summary: z.string(),
  detail: z.string(),
});
export type PlanWarning = z.infer<typeof planWarningSchema>;

export const planSchema = z.object({
  /** Is it still happening? */
  ongoing: z.object({ answer: z.enum(["yes", "no", "unknown"]), detail: z.string(), evidence: z.array(z.string()) }),
  ranges: z.array(planRangeSchema),
  /** The first 100,000 of those whose records were read. */
  records: z.array(planRecordSchema),
  recordsComplete: z.boolean(),
  /** The first 200 records to mend before a replay. */
  suspects: z.array(suspectSchema),
  /** Empty where there is nothing to replay, and the plan only warns against it. */
  steps: z.array(planStepSchema),
  files: z.array(planFileSchema).optional(),
  /** Only where the topic could not be searched in full for a replay that was already made. */
  mayMissReplay: z.literal(true).optional(),
  warnings: z.array(planWarningSchema),
});
export type Plan = z.infer<typeof planSchema>;
