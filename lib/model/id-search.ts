import { z } from "zod";
import { bucketSchema, countSchema, isMissing } from "./accounting";
import { evidenceSchema } from "./evidence";
import { offsetSchema } from "./offset-map";
import { findingSchema, type Status } from "./stage";
import { instantSchema } from "./time";

export const MOST_IDS_SOUGHT = 20;

/** A search's answers so far, one to a line. */
export const PROGRESS_TYPE = "application/x-ndjson";

export const WAYPOINT_STATES = ["passed", "stopped", "left-out", "waiting", "unknown", "not-reached"] as const;

/** One place on a record's way. */
export const waypointSchema = z.object({
  name: z.string(),
  /** The view that leads to it. */
  via: z.string().optional(),
  state: z.enum(WAYPOINT_STATES),
  note: z.string(),
  /** The query for its rows there, with those rows. */
  evidence: z.array(evidenceSchema),
});
export type Waypoint = z.infer<typeof waypointSchema>;

export const WAYPOINT_LABELS: Record<Waypoint["state"], string> = {
  passed: "Reached",
  stopped: "Stopped here",
  "left-out": "Left out",
  waiting: "Waiting",
  unknown: "Unknown",
  "not-reached": "Not reached",
};

/** A waypoint is drawn like a stage's status. */
export const WAYPOINT_STATUSES: Record<Waypoint["state"], Status> = {
  passed: "ok",
  stopped: "failing",
  "left-out": "skipped",
  waiting: "warning",
  unknown: "unknown",
  "not-reached": "skipped",
};

/** What one pipeline made of one id. */
export const foundIdSchema = z.object({
  id: z.string(),
  /** Null for an id that no pipeline has. */
  pipeline: z.string().nullable(),
  bucket: bucketSchema,
  /** These are null where its record was not found in Kafka. Of several records, it is the latest that was seen. */
  topic: z.string().nullable(),
  partition: countSchema.nullable(),
  offset: offsetSchema.nullable(),
  timestamp: instantSchema.nullable(),
  key: z.string().nullable(),
  value: z.string().nullable(),
  timezone: z.string(),
  note: z.string(),
  /** Its row is doubled, or has a wrong value. */
  isWrong: z.boolean(),
  why: findingSchema.pick({ summary: true, detail: true, nextStep: true }).nullable(),
  way: z.array(waypointSchema),
  /** The input for a run around it. */
  around: z
    .object({
      pipeline: z.string(),
      from: instantSchema,
      to: instantSchema,
      topic: z.string().optional(),
      offsets: z.string(),
    })
    .nullable(),
});
export type FoundId = z.infer<typeof foundIdSchema>;

/** What a run says of a record that it was asked to follow. */
export type Followed = Pick<FoundId, "bucket" | "note" | "isWrong" | "why" | "way">;

export const searchedSchema = z.object({
  pipeline: z.string(),
  /** What is being read, or comes next. */
  step: z.enum(["tables", "topic", "way", "done"]),
  /** Records that were read, of those that its topics retain. */
  scanned: countSchema,
  retained: countSchema,
  /** Why an id that was not found there may be there all the same. */
  gaps: z.array(z.string()),
});
export type Searched = z.infer<typeof searchedSchema>;

export const idSearchSchema = z.object({
  /** In the order of the ids, and for each the gravest first. */
  results: z.array(foundIdSchema),
  searched: z.array(searchedSchema),
  /** False while it goes on, and where it was cancelled. */
  isDone: z.boolean(),
});
export type IdSearchResult = z.infer<typeof idSearchSchema>;

export function statusOfFound({ bucket, isWrong }: FoundId): Extract<Status, "ok" | "failing" | "unknown"> {
  if (isMissing(bucket) || bucket === "misplaced" || isWrong) return "failing";
  return bucket === "unknown" || bucket === "pending" ? "unknown" : "ok";
}

/** Spaces part the ids in a search box, unless they are in quotes or in the brackets of a compound id. */
export const idsTyped = (typed: string): string[] =>
  [...typed.matchAll(/"([^"]+)"|(\[[^[\]]*\])|([^\s,]\S*)/g)].map(
    ([, quoted, compound, plain = ""]) => quoted ?? compound ?? plain.replace(/,$/, ""),
  );
