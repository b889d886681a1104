import { z } from "zod";
import { countSchema } from "./accounting";
import { importableSnapshotSchema, importedHeaderSchema, importedIdSchema } from "./importable-run";
import { INCIDENT_LIMITS, incidentEventSchema } from "./incident";
import { incidentStatusSchema } from "./incident-status";
import { runStatusSchema } from "./run-state";
import { subjectSchema } from "./share";
import { instantSchema } from "./time";

export const BUNDLE_FORMAT = "rowtrace-bundle";
export const BUNDLE_VERSION = 1;

const bundledRunSchema = z.discriminatedUnion("status", [
  z.object({ status: z.literal("finished"), repeats: importedIdSchema.nullable(), snapshot: importableSnapshotSchema }),
  z.object({
    status: runStatusSchema.exclude(["finished", "running"]),
    repeats: importedIdSchema.nullable(),
    header: importedHeaderSchema,
    error: z.string().nullable(),
  }),
]);
export type BundledRun = z.infer<typeof bundledRunSchema>;

export const headerIn = (run: BundledRun): z.infer<typeof importedHeaderSchema> =>
  run.status === "finished" ? run.snapshot.run : run.header;

const bundledIncidentSchema = z.object({
  title: z.string().min(1).max(INCIDENT_LIMITS.titleLength),
  status: incidentStatusSchema,
  owner: z.string().max(INCIDENT_LIMITS.ownerLength).nullable(),
  nextUpdateAt: instantSchema.nullable(),
  createdAt: instantSchema,
  updatedAt: instantSchema,
  events: z
    .array(
      incidentEventSchema.extend({
        id: importedIdSchema,
        author: z.string().max(1000),
        text: z.string().max(INCIDENT_LIMITS.noteLength),
      }),
    )
    .max(10_000),
});
export type BundledIncident = z.infer<typeof bundledIncidentSchema>;

/** A run with those that it repeats, or an incident with its runs and notes. It has no place for a share or a secret. */
export const bundleSchema = z
  .object({
    format: z.literal(BUNDLE_FORMAT),
    formatVersion: z.literal(BUNDLE_VERSION),
    exportedAt: instantSchema,
    subject: subjectSchema.extend({ id: importedIdSchema }),
    /** Null where the subject is a run. */
    incident: bundledIncidentSchema.nullable(),
    /** Oldest first. */
    runs: z.array(bundledRunSchema).min(1).max(INCIDENT_LIMITS.runs),
  })
  .superRefine(
    ({ subject, incident, runs }, ctx) => {
      const refuse = (message: string, ...path: (string | number)[]): void => {
        ctx.addIssue({ code: "custom", path, message });
      };
      const earlier = new Set<string>();
      for (const [index, run] of runs.entries()) {
        const { id } = headerIn(run);
        if (earlier.has(id)) refuse("this run is listed twice", "runs", index);
        if (run.repeats !== null && !earlier.has(run.repeats)) {
          refuse("it names no earlier run of the bundle", "runs", index, "repeats");
        }
        earlier.add(id);
      }
      const isHeld = subject.kind === "incident" ? incident !== null : incident === null && earlier.has(subject.id);
      if (!isHeld) refuse("it is not what the bundle holds", "subject");
      if (incident && new Set(incident.events.map(({ id }) => id)).size < incident.events.length) {
        refuse("an event is listed twice", "incident", "events");
      }
    },
    { when: ({ issues }) => issues.length === 0 },
  );
export type Bundle = z.infer<typeof bundleSchema>;

export const importResultSchema = z.object({
  /** What to open. */
  subject: subjectSchema,
  /** False where all of it was here already. */
  changed: z.boolean(),
  runsAdded: countSchema,
  notesAdded: countSchema,
});
export type ImportResult = z.infer<typeof importResultSchema>;
