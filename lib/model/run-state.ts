import { z } from "zod";
import { accountingSchema, countSchema, outcomeSchema } from "./accounting";
import { runSchema, type Run } from "./run";
import { stageIdSchema, stageSchema, statusSchema } from "./stage";
import { watchStatusSchema } from "./watch";

export const progressSchema = z.object({
  /** What is being read, in a few words. */
  activity: z.string(),
  stepsDone: countSchema,
  stepsTotal: countSchema,
  /** The whole chain. A stage has a result only once no further read can turn it from clear to failing. */
  stages: z.array(z.object({ id: stageIdSchema, result: stageSchema.nullable() })),
});
export type Progress = z.infer<typeof progressSchema>;

/** `interrupted`: the process that ran it went away. `failed`: Rowtrace itself could not finish it. */
export const runStatusSchema = z.enum(["running", "finished", "cancelled", "interrupted", "failed"]);
export type RunStatus = z.infer<typeof runStatusSchema>;

export const runHeaderSchema = z.object({
  ...runSchema.pick({ id: true, pipeline: true, window: true, timezone: true, startedAt: true }).shape,
  /** Loaded from a bundle, not made by this installation. */
  recorded: z.boolean(),
});
export type RunHeader = z.infer<typeof runHeaderSchema>;

export const unfinishedRunSchema = runHeaderSchema.extend({
  status: runStatusSchema.exclude(["finished"]),
  progress: progressSchema.nullable(),
  error: z.string().nullable(),
});

export type RunState = (RunHeader & { status: "finished"; run: Run }) | z.infer<typeof unfinishedRunSchema>;

export const liveStatusSchema = z.object({ status: runStatusSchema, progress: progressSchema.nullable() });
export type LiveStatus = z.infer<typeof liveStatusSchema>;

/** A line in a list of runs. Viewers get these too, so the headline is made of counts and fixed phrases. */
export const runSummarySchema = runHeaderSchema.extend({
  status: runStatusSchema,
  result: z
    .object({
      outcome: outcomeSchema,
      headline: z.string(),
      accounting: accountingSchema.nullable(),
      stages: z.array(z.object({ id: stageIdSchema, status: statusSchema })),
    })
    .nullable(),
});
export type RunSummary = z.infer<typeof runSummarySchema>;

/** `people` made or imported a run that watch did not make. */
export const RUN_MAKERS = ["people", "watch"] as const;
export type RunMaker = (typeof RUN_MAKERS)[number];

/** What a page may know of a pipeline: no address and no credential. */
export const pipelineSummarySchema = z.object({
  id: z.string(),
  timezone: z.string(),
  /** False for a pipeline that only stored runs remember. It cannot be run again. */
  configured: z.boolean(),
  topic: z.string().nullable(),
  /** In place of `topic`: the config's list, or its pattern. */
  topics: z.string().optional(),
  consumer: z.string().nullable(),
  table: z.string().nullable(),
  /** The search index, for a pipeline that has one in place of a table. */
  index: z.string().optional(),
  mirror: z.enum(["out", "in"]).optional(),
  hasIdentity: z.boolean(),
  /** The source that a run asks when it is given no count or ids. */
  upstream: z.object({ kind: z.enum(["postgres", "mysql", "http"]), gives: z.enum(["count", "ids"]) }).nullable(),
  latest: runSummarySchema.nullable(),
  /** The latest runs that people made or imported, newest first. */
  recentRuns: z.array(runSummarySchema),
  /** Null where the pipeline is not watched. */
  watch: watchStatusSchema.nullable(),
  /** The ids of its incidents that are not resolved, newest first. */
  openIncidents: z.array(z.string()),
  /** Calls to webhooks that are still to be made, and how many of them failed at their last attempt. */
  alerts: z.object({ waiting: countSchema, failing: countSchema }),
});
export type PipelineSummary = z.infer<typeof pipelineSummarySchema>;
