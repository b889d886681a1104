import { z } from "zod";
import { bucketSchema, countSchema } from "./accounting";
import { offsetSchema } from "./offset-map";
import { stageIdSchema } from "./stage";
import { instantSchema } from "./time";

const placeSchema = z.object({ partition: countSchema, offset: offsetSchema });

/** How far one listed id got. Each step is null where it was not seen there. */
export const journeySchema = z.object({
  /** As it was listed. An id of several parts is a JSON list of them. */
  id: z.string(),
  /** Null for an id that turned up only outside the window, and so is in none of the run's buckets. */
  bucket: bucketSchema.nullable(),
  /** The last stage that saw it. */
  lastStage: stageIdSchema,
  kafka: placeSchema.extend({ timestamp: instantSchema }).nullable(),
  /** How many records of the window have this id. With several, the journey is of the one that fared worst. */
  records: countSchema,
  /** The token of the insert that carried it. */
  batch: z.string().nullable(),
  deadLetter: placeSchema.nullable(),
  /** The table partitions that hold a row with this id. */
  tablePartitions: z.array(z.string()),
  rows: countSchema,
  /** One sentence on where it ended up. */
  note: z.string(),
});
export type Journey = z.infer<typeof journeySchema>;
