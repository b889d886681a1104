import { z } from "zod";
import { countSchema } from "./accounting";
import { evidenceSchema } from "./evidence";
import { instantSchema } from "./time";

export const checkSchema = z.object({
  /** A stable id, such as `kafka.records`. */
  id: z.string(),
  /** The heading that it stands under, such as `ClickHouse`. */
  system: z.string(),
  title: z.string(),
  status: z.enum(["ok", "warning", "problem", "not-tried"]),
  /** What was seen, or why it was not tried. Often empty. */
  detail: z.string(),
  /** The numbers of the issues that it met. */
  issues: z.array(countSchema),
  evidence: z.array(z.string()),
});
export type Check = z.infer<typeof checkSchema>;

/** One cause, told once however many reads and pipelines met it. */
export const issueSchema = z.object({
  /** From 1. */
  number: countSchema,
  severity: z.enum(["problem", "warning"]),
  cause: z.string(),
  fix: z.string(),
  /** Empty for the store. */
  pipelines: z.array(z.string()),
});
export type Issue = z.infer<typeof issueSchema>;

/** How far back one stage can see. */
export const horizonSchema = z.object({
  of: z.enum(["topic", "dead-letters", "mirror", "commits", "query_log", "part_log"]),
  /** The topic, the group or the node. */
  name: z.string(),
  /** The oldest entry. Null where there is none, or it is not known. */
  since: instantSchema.nullable(),
  /** Null where entries do not expire by age, or that is not known. */
  retentionMs: z.number().nullable(),
  detail: z.string(),
});
export type Horizon = z.infer<typeof horizonSchema>;

/** Everything that one server has to allow, ready to paste. */
export const grantScriptSchema = z.object({
  /** Where to run it, in words. */
  where: z.string(),
  language: z.enum(["sql", "shell"]),
  text: z.string(),
});
export type GrantScript = z.infer<typeof grantScriptSchema>;

export const pipelineCheckupSchema = z.object({
  pipeline: z.string(),
  /** Only where the pipeline has several. It is then listed once for each. */
  topic: z.string().optional(),
  timezone: z.string(),
  checks: z.array(checkSchema),
  horizons: z.array(horizonSchema),
  evidence: z.array(evidenceSchema),
});
export type PipelineCheckup = z.infer<typeof pipelineCheckupSchema>;

export const titleOf = ({ pipeline, topic }: PipelineCheckup): string => (topic ? `${pipeline}, ${topic}` : pipeline);

/** What `rowtrace doctor` found. It is not stored. */
export const checkupSchema = z.object({
  schemaVersion: z.literal(1),
  checkedAt: instantSchema,
  /** False where any issue is a problem. */
  ok: z.boolean(),
  store: z.object({ opens: z.boolean(), location: z.string().nullable() }),
  /** Problems first. */
  issues: z.array(issueSchema),
  grants: z.array(grantScriptSchema),
  pipelines: z.array(pipelineCheckupSchema),
});
export type Checkup = z.infer<typeof checkupSchema>;
