import { z } from "zod";
import { bucketSchema, countSchema, type Bucket } from "./accounting";
import { offsetSchema } from "./offset-map";
import { SORT_ORDERS, sortedBy, type Sort, type SortValue } from "./sorting";
import { fixedStageIdSchema } from "./stage";
import { instantSchema } from "./time";

const placeSchema = z.object({ partition: countSchema, offset: offsetSchema });

/** How far one listed id got. Each step is null where it was not seen there. */
export const journeySchema = z.object({
  /** As it was listed. An id of several parts is a JSON list of them. */
  id: z.string(),
  /** Null for an id that turned up only outside the window, and so is in none of the run's buckets. */
  bucket: bucketSchema.nullable(),
  /** The last stage that saw it. */
  lastStage: fixedStageIdSchema,
  kafka: placeSchema.extend({ timestamp: instantSchema }).nullable(),
  /** How many records of the window have this id. With several, the journey is of the one that fared worst. */
  records: countSchema,
  /** The token of the insert that carried it. */
  batch: z.string().nullable(),
  deadLetter: placeSchema.nullable(),
  /** The table partitions that hold a row with this id. */
  tablePartitions: z.array(z.string()),
  rows: countSchema,
  /** One sentence on where it ended up. */
  note: z.string(),
});
export type Journey = z.infer<typeof journeySchema>;

/** The gravest first. `outside` stands for the ids that are in no bucket, having turned up only outside the window. */
export const JOURNEY_GROUPS = [
  "lost",
  "neverProduced",
  "removed",
  "deadLettered",
  "unknown",
  "misplaced",
  "pending",
  "outside",
  "byDesign",
  "present",
] as const satisfies readonly (Bucket | "outside")[];
export type JourneyGroup = (typeof JOURNEY_GROUPS)[number];

export interface JourneyFilter {
  bucket: JourneyGroup | null;
  /** Any part of an id, in either case. Empty matches all. */
  search: string;
}

export const JOURNEY_COLUMNS = [
  "id",
  "bucket",
  "lastStage",
  "kafka",
  "batch",
  "deadLetter",
  "tablePartitions",
] as const;
export type JourneyColumn = (typeof JOURNEY_COLUMNS)[number];
export type JourneySort = Sort<JourneyColumn>;

const SORT_VALUES: Record<JourneyColumn, (journey: Journey) => SortValue> = {
  id: ({ id }) => id,
  bucket: (journey) => JOURNEY_GROUPS.indexOf(groupOf(journey)),
  lastStage: ({ lastStage }) => fixedStageIdSchema.options.indexOf(lastStage),
  kafka: ({ kafka }) => kafka && [kafka.partition, kafka.offset],
  batch: ({ batch }) => batch,
  deadLetter: ({ deadLetter }) => deadLetter && [deadLetter.partition, deadLetter.offset],
  tablePartitions: ({ tablePartitions }) => (tablePartitions.length > 0 ? tablePartitions : null),
};

export const DEFAULT_JOURNEY_LIMIT = 50;
export const MAX_JOURNEY_LIMIT = 1000;

const groupSchema = z.enum(JOURNEY_GROUPS);

/** The parameters of a request for a page. */
export const journeyQuerySchema = z.object({
  bucket: groupSchema.optional(),
  search: z.string().optional(),
  sort: z.enum(JOURNEY_COLUMNS).optional(),
  order: z.enum(SORT_ORDERS).default("asc"),
  page: z.int().min(1).default(1),
  limit: z.int().min(1).max(MAX_JOURNEY_LIMIT).default(DEFAULT_JOURNEY_LIMIT),
});

export const journeyPageSchema = z.object({
  bucket: groupSchema.nullable(),
  search: z.string(),
  /** How many ids the run traced. */
  total: countSchema,
  /** Of the ids that match the search, whichever bucket is selected. Groups with none are left out. */
  counts: z.partialRecord(groupSchema, countSchema),
  /** How many match both the search and the bucket. */
  matching: countSchema,
  /** From 1. */
  page: countSchema,
  pages: countSchema,
  limit: countSchema,
  journeys: z.array(journeySchema),
});
export type JourneyPage = z.infer<typeof journeyPageSchema>;

const HARMLESS: readonly JourneyGroup[] = ["outside", "byDesign", "present"];

export function groupOf({ bucket }: Journey): JourneyGroup {
  return bucket ?? "outside";
}

export function hasSurplusRows({ records, rows }: Journey): boolean {
  return rows > Math.max(records, 1);
}

export function isTroubled(journey: Journey): boolean {
  return !HARMLESS.includes(groupOf(journey)) || hasSurplusRows(journey);
}

/** Within a group, the ids stay in the order in which they were listed. */
export function troubleFirst(journeys: readonly Journey[]): Journey[] {
  const rank = (journey: Journey): number =>
    JOURNEY_GROUPS.indexOf(groupOf(journey)) + (isTroubled(journey) ? 0 : JOURNEY_GROUPS.length);
  return journeys
    .map((journey) => ({ journey, rank: rank(journey) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ journey }) => journey);
}

/** Those that match, trouble first. */
export function selectJourneys(journeys: readonly Journey[], { bucket, search }: JourneyFilter): Journey[] {
  const part = search.toLowerCase();
  return troubleFirst(
    journeys.filter(
      (journey) => (bucket === null || groupOf(journey) === bucket) && journey.id.toLowerCase().includes(part),
    ),
  );
}

export function countByGroup(journeys: readonly Journey[]): JourneyPage["counts"] {
  const counts: JourneyPage["counts"] = {};
  for (const group of journeys.map(groupOf)) counts[group] = (counts[group] ?? 0) + 1;
  return counts;
}

/** A page past the end gives no journeys, which is how a script knows to stop. `sort` orders all pages. */
export function pageOfJourneys(
  journeys: readonly Journey[],
  { bucket, search, page, limit, sort }: JourneyFilter & { page: number; limit: number; sort?: JourneySort | null },
): JourneyPage {
  const found = selectJourneys(journeys, { bucket: null, search });
  const matching = bucket === null ? found : found.filter((journey) => groupOf(journey) === bucket);
  const ordered = sort ? sortedBy(matching, SORT_VALUES[sort.column], sort.order) : matching;
  return {
    bucket,
    search,
    total: journeys.length,
    counts: countByGroup(found),
    matching: matching.length,
    page,
    pages: Math.max(1, Math.ceil(matching.length / limit)),
    limit,
    journeys: ordered.slice((page - 1) * limit, page * limit),
  };
}
