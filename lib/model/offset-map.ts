import { z } from "zod";
import { bucketSchema, countSchema } from "./accounting";
import { instantSchema } from "./time";

/** Offsets pass 2^53, so they travel as text. */
export const offsetSchema = z.string().regex(/^\d+$/);

/** A topic's name, where a run has `topics`. */
export const amongSeveral = z.string().optional();

const boundsShape = { firstOffset: offsetSchema, lastOffset: offsetSchema };

/** Both ends are included. */
export const rangeSchema = z.object({
  topic: z.string(),
  partition: countSchema,
  ...boundsShape,
  bucket: bucketSchema,
  /** Only for offsets on the source of a mirror that feeds the pipeline: that cluster's alias. */
  cluster: z.string().optional(),
});
export type Range = z.infer<typeof rangeSchema>;

/** What decided a range: ClickHouse's logs, a look-up of the ids, Kafka's own offsets and records, or nothing. */
export const methodSchema = z.enum(["ledger", "identity", "kafka", "none"]);
export type Method = z.infer<typeof methodSchema>;

export const mapSegmentSchema = z.object({
  ...boundsShape,
  bucket: bucketSchema,
  /** Fewer than the offsets spanned where markers or compaction holes lie between. */
  records: countSchema,
  /** Only where a message holds several rows: all the rows of the range. `bucket` is then the gravest among them. */
  counts: z.partialRecord(bucketSchema, countSchema).optional(),
  duplicates: countSchema,
  /** Each of its rows has a wrong value. */
  altered: z.literal(true).optional(),
  method: methodSchema,
  /** One sentence on why the range is in its bucket. */
  reason: z.string(),
});
export type MapSegment = z.infer<typeof mapSegmentSchema>;

/** One partition's part of the window, in offset order. No segments means no records. */
export const partitionMapSchema = z.object({
  topic: z.string(),
  partition: countSchema,
  /** Kafka's id for the topic, where it gave one. A recreated topic has another. */
  topicId: z.string().optional(),
  segments: z.array(mapSegmentSchema),
  /** Why the partition could not be read, if it could not. */
  problem: z.string().nullable(),
  /** Only where the partition stopped receiving while the others went on: a sentence that says since when. */
  quiet: z.string().optional(),
});
export type PartitionMap = z.infer<typeof partitionMapSchema>;

/** A record kept with the run so that a range can show its content later. Long keys and values are cut. */
export const recordPreviewSchema = z.object({
  topic: amongSeveral,
  partition: countSchema,
  offset: offsetSchema,
  timestamp: instantSchema,
  id: z.string().nullable(),
  key: z.string().nullable(),
  value: z.string().nullable(),
});
export type RecordPreview = z.infer<typeof recordPreviewSchema>;

export const timeBinSchema = z.object({
  from: instantSchema,
  to: instantSchema,
  counts: z.partialRecord(bucketSchema, countSchema),
});
export type TimeBin = z.infer<typeof timeBinSchema>;
