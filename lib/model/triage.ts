import { z } from "zod";
import { countSchema } from "./accounting";
import { offsetSchema } from "./offset-map";

/** A record that does not seem to fit the table. It is inferred from the column's type: ClickHouse was not asked. */
export const suspectSchema = z.object({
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
