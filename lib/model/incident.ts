import { z } from "zod";
import { accountingSchema, bucketSchema, countSchema } from "./accounting";
import { briefingSchema, incidentStatusSchema, standingSchema } from "./briefing";
import { amongSeveral, offsetSchema } from "./offset-map";
import { planRangeSchema } from "./plan";
import { runSchema } from "./run";
import { runSummarySchema } from "./run-state";
import { instantSchema } from "./time";

const sideSchema = runSchema.pick({ id: true, finishedAt: true, outcome: true, accounting: true });

export const changeSchema = z.enum(["recovered", "stillMissing", "undecided"]);
export type Change = z.infer<typeof changeSchema>;

/** Offsets that the earlier run found missing, and what the later one says of them. */
export const changedRangeSchema = z.object({
  topic: amongSeveral,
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

export const INCIDENT_LIMITS = { titleLength: 200, ownerLength: 100, noteLength: 10_000, runs: 200 } as const;

/** The title, the owner and the next update are shown to managers. */
export const incidentHeaderSchema = z.object({
  id: z.string(),
  title: z.string(),
  status: incidentStatusSchema,
  owner: z.string().nullable(),
  nextUpdateAt: instantSchema.nullable(),
  createdAt: instantSchema,
  updatedAt: instantSchema,
  /** It came in a bundle from another installation. */
  imported: z.boolean(),
});
export type IncidentHeader = z.infer<typeof incidentHeaderSchema>;

/** A line in the list of incidents. */
export const incidentSummarySchema = incidentHeaderSchema.extend({
  pipelines: z.array(z.string()),
  timezone: z.string(),
  runCount: countSchema,
  standing: standingSchema,
  headline: z.string(),
});
export type IncidentSummary = z.infer<typeof incidentSummarySchema>;

export const noteAudienceSchema = z.enum(["engineers", "everyone"]);
export type NoteAudience = z.infer<typeof noteAudienceSchema>;

/** Something that a person did. The rest of the timeline is worked out from the runs. */
export const incidentEventSchema = z.object({
  id: z.string(),
  at: instantSchema,
  kind: z.enum(["opened", "change", "note"]),
  author: z.string(),
  audience: noteAudienceSchema,
  text: z.string(),
});
export type IncidentEvent = z.infer<typeof incidentEventSchema>;

export const timelineEntrySchema = z.object({
  at: instantSchema,
  kind: z.enum(["first-loss", "detection", "run", "repair", ...incidentEventSchema.shape.kind.options]),
  text: z.string(),
  /** The run that shows it. Null for what a person did. */
  runId: z.string().nullable(),
  /** Null for what a run shows. */
  event: incidentEventSchema.pick({ id: true, author: true, audience: true }).nullable(),
});
export type TimelineEntry = z.infer<typeof timelineEntrySchema>;

/** `runId` is the latest run to have found it missing. That run's plan says how to get it back. */
export const missingRangeSchema = planRangeSchema.extend({ runId: z.string() });
export type MissingRange = z.infer<typeof missingRangeSchema>;

export const incidentSchema = incidentHeaderSchema.extend({
  briefing: briefingSchema,
  /** The run that the briefing is about. */
  leadRunId: z.string(),
  /** Oldest first, as is the timeline. */
  runs: z.array(runSummarySchema),
  /** Of the lead run's period, over all of its runs. Null where there are no counts. */
  accounting: accountingSchema.nullable(),
  stillMissing: z.array(missingRangeSchema),
  /** That period at its worst and now. Null where no run has looked at it again. */
  comparison: comparisonSchema.nullable(),
  timeline: z.array(timelineEntrySchema),
});
export type Incident = z.infer<typeof incidentSchema>;

/** How a run is tied to others. */
export const runLinksSchema = z.object({
  incident: incidentHeaderSchema.pick({ id: true, title: true }).nullable(),
  /** The run that "Run again" was used on. */
  repeats: z.string().nullable(),
});
export type RunLinks = z.infer<typeof runLinksSchema>;
