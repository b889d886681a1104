import { z } from "zod";
import { BUCKETS, countSchema, missingIn } from "./accounting";
import { sumOf } from "./grouping";
import { INCIDENT_LIMITS, incidentEventSchema, incidentHeaderSchema } from "./incident";
import { runSchema } from "./run";
import { runStatusSchema } from "./run-state";
import { subjectSchema } from "./share";
import { instantSchema, windowSchema } from "./time";

// What pages and lists take for granted of a run that Rowtrace made. A file from elsewhere has to show it.

const MOST_RECORDS = 1e15;
const MOST_OFFSET_DIGITS = 20;

/** Ids become parts of addresses and of file names. */
const importedIdSchema = z.string().regex(/^[\w-]{1,64}$/, "an id is 1 to 64 letters, digits, - and _");

function isZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat("en-US", { timeZone: name });
    // Not every runtime or browser takes an offset for a zone.
    return /^[A-Za-z]/.test(name);
  } catch {
    return false;
  }
}

const importedHeaderSchema = z.object({
  id: importedIdSchema,
  pipeline: z.string().regex(/^(?!\.+$)[^\p{Cc}\p{Cs}]{1,200}$/u, "a pipeline's name is 1 to 200 visible characters"),
  window: windowSchema.refine(({ from, to }) => !(Date.parse(from) > Date.parse(to)), "it ends before it starts"),
  timezone: z.string().max(100).refine(isZone, "this is not a time zone that Rowtrace knows"),
  startedAt: instantSchema,
});

const repeatsAny = (keys: readonly unknown[]): boolean => new Set(keys).size < keys.length;

interface Bounds {
  firstOffset: string;
  lastOffset: string;
}

const isOffset = (offset: string): boolean => offset.length <= MOST_OFFSET_DIGITS;
const isRange = ({ firstOffset, lastOffset }: Bounds): boolean =>
  isOffset(firstOffset) && isOffset(lastOffset) && BigInt(firstOffset) <= BigInt(lastOffset);
const areInOrder = (ranges: Bounds[]): boolean =>
  ranges.every((range, index) => BigInt(ranges[index - 1]?.lastOffset ?? -1) < BigInt(range.firstOffset));

type Refuse = (message: string, ...path: (string | number)[]) => void;

/** `check` sees only a value that has the schema's shape. */
function checked<Schema extends z.ZodType>(schema: Schema, check: (value: z.output<Schema>, refuse: Refuse) => void) {
  return schema.superRefine(
    (value, ctx) => {
      check(value, (message, ...path) => {
        ctx.addIssue({ code: "custom", path, message });
      });
    },
    { when: ({ issues }) => issues.length === 0 },
  );
}

const importableRunSchema = checked(runSchema.extend(importedHeaderSchema.shape), (run, refuse) => {
  const { accounting, offsetMap, evidence, impact } = run;
  const missing = missingIn(accounting);
  const segments = offsetMap.flatMap((partition) => partition.segments);
  const phrases = impact ? [impact.records, impact.destination, ...impact.affects] : [];
  const badRange = "a range's offsets are out of order, or too long";
  if (accounting && sumOf(BUCKETS, (bucket) => accounting[bucket]) !== accounting.total) {
    refuse("the buckets do not sum to the total", "accounting");
  }
  if (missing > 0 && run.outcome !== "rows-missing") {
    refuse("it leaves out records that are counted as missing", "outcome");
  }
  if (accounting && (run.recovery?.recoverable ?? 0) > missing) {
    refuse("more records are recoverable than are missing", "recovery");
  }
  if (!run.ranges.every(isRange)) refuse(badRange, "ranges");
  if (run.plan && !run.plan.ranges.every(isRange)) refuse(badRange, "plan");
  if (!segments.every(isRange) || !offsetMap.every((own) => areInOrder(own.segments))) refuse(badRange, "offsetMap");
  if (repeatsAny(offsetMap.map(({ topic, partition }) => `${topic}/${partition}`))) {
    refuse("a partition is listed twice", "offsetMap");
  }
  if (sumOf(segments, ({ records, duplicates }) => records + duplicates) > MOST_RECORDS) {
    refuse("it counts more records than a run can hold", "offsetMap");
  }
  if (!run.records.every(({ offset }) => isOffset(offset))) refuse("an offset is too long", "records");
  if (run.timeline.length > 10_000) refuse("it has over 10,000 steps", "timeline");
  if (repeatsAny(run.stages.map(({ id }) => id))) refuse("a stage is listed twice", "stages");
  if (repeatsAny(evidence.map(({ id }) => id)) || evidence.some(({ id }) => !importedIdSchema.safeParse(id).success)) {
    refuse("each call needs an id of its own, of letters and digits", "evidence");
  }
  if (run.verdict.headline.length > 2000) refuse("its headline is over 2,000 characters", "verdict");
  if (phrases.length > 1000 || phrases.some(({ length }) => length > 200)) {
    refuse("it takes at most 1,000 phrases of 200 characters", "impact");
  }
});

const importableSnapshotSchema = z.object({
  formatVersion: z.literal(1),
  run: importableRunSchema,
  scope: z.unknown(),
  facts: z.unknown(),
});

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

const bundledIncidentSchema = incidentHeaderSchema.omit({ id: true, imported: true }).extend({
  title: z.string().min(1).max(INCIDENT_LIMITS.titleLength),
  owner: z.string().max(INCIDENT_LIMITS.ownerLength).nullable(),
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
export const bundleSchema = checked(
  z.object({
    format: z.literal(BUNDLE_FORMAT),
    formatVersion: z.literal(BUNDLE_VERSION),
    exportedAt: instantSchema,
    subject: subjectSchema.extend({ id: importedIdSchema }),
    /** Null where the subject is a run. */
    incident: bundledIncidentSchema.nullable(),
    /** Oldest first. */
    runs: z.array(bundledRunSchema).min(1).max(INCIDENT_LIMITS.runs),
  }),
  ({ subject, incident, runs }, refuse) => {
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
    if (incident && repeatsAny(incident.events.map(({ id }) => id))) {
      refuse("an event is listed twice", "incident", "events");
    }
  },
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
