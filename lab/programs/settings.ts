import { z } from "zod";

export const settingsSchema = z.object({
  brokers: z.array(z.string()),
  topic: z.string(),
  group: z.string(),
  table: z.string(),
  order: z.enum(["commit-first", "write-first"]),
  /** The process is killed between the two steps of the batch that holds the record with this key. */
  dieAtKey: z.string().optional(),
});
export type ConsumerSettings = z.infer<typeof settingsSchema>;
