import { z } from "zod";
import { countSchema } from "./accounting";
import { offsetSchema } from "./offset-map";

/**
 * What a group would start from on the target: its own offset there, a checkpoint that has yet to be applied, or
 * nothing, so that `auto.offset.reset` decides.
 */
export const resumeSchema = z.enum(["group", "checkpoint", "reset", "unknown"]);
export type Resume = z.infer<typeof resumeSchema>;

export const failoverPartitionSchema = z.object({
  partition: countSchema,
  /** On the source. Its log's start, where the group has a position only on the target. */
  committed: offsetSchema,
  resume: resumeSchema,
  /** On the target. */
  resumeOffset: offsetSchema.nullable(),
  /** Records that the group would get again. With `reset`, under `earliest`. Null where they could not be counted. */
  reread: countSchema.nullable(),
  /** Records on the target that the group would never get. With `reset`, under `latest`. */
  skipped: countSchema.nullable(),
  /** Records that the group has yet to read, and that the mirror passed over. */
  missing: countSchema,
  /** False where offsets were counted in place of records, which gives an upper bound. */
  exact: z.boolean(),
});
export type FailoverPartition = z.infer<typeof failoverPartitionSchema>;

export const failoverGroupSchema = z.object({
  group: z.string(),
  /** Those in which it has a commit on the source. None where that could not be read. */
  partitions: z.array(failoverPartitionSchema),
});
export type FailoverGroup = z.infer<typeof failoverGroupSchema>;

/** What would happen if the consumers moved to the mirror's target at the time of the run. */
export const failoverSchema = z.object({
  /** `manual`: safe once the groups' offsets have been set from the checkpoints. */
  answer: z.enum(["safe", "manual", "unsafe", "unknown"]),
  /** The answer in one sentence of counts and fixed words. */
  headline: z.string(),
  /** The name under which consumers find the topic on the target. */
  topic: z.string().nullable(),
  /** For each partition of the source, the records behind the last one that crossed, in the window or not. */
  uncopied: z.array(z.object({ partition: countSchema, records: countSchema.nullable(), exact: z.boolean() })),
  groups: z.array(failoverGroupSchema),
});
export type Failover = z.infer<typeof failoverSchema>;
