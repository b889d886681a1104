import { z } from "zod";
import { offsetSchema } from "./offset-map";

/**
 * Offsets that a window must take in, whatever their timestamps say. Time alone would let a record fall between two
 * checks: one that is stamped inside a window and appended after that window was read.
 */
export const edgesSchema = z.object({
  /** Null where a person gave them, for whichever topic the pipeline reads. */
  topic: z.string().nullable(),
  clusterId: z.string().nullable(),
  topicId: z.string().nullable(),
  partitions: z.array(
    z.object({
      partition: z.number(),
      /** The leader's epoch when the offsets were read. While it lasts, the log cannot have been cut. */
      epoch: z.number().nullable(),
      first: offsetSchema.nullable(),
      /** The first offset that need not be in the window. */
      next: offsetSchema.nullable(),
    }),
  ),
});
export type Edges = z.infer<typeof edgesSchema>;
