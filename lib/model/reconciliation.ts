import { z } from "zod";
import { countSchema } from "./accounting";

/** A figure of a report: the rows of a table in a period, that have these values, counted and added up. */
export const numberAskedSchema = z.object({
  /** As `database.table`. */
  table: z.string(),
  /** The column that says when a row is from. */
  time: z.string(),
  where: z.array(z.object({ column: z.string(), value: z.string() })),
  sum: z.string().nullable(),
  /** Other pipelines that fill the table. */
  alsoFilledBy: z.array(z.string()),
});
export type NumberAsked = z.infer<typeof numberAskedSchema>;

/** Decimal text, since a double would lose cents. */
export const decimalSchema = z.string().regex(/^-?\d+(\.\d+)?$/);

/** Each cause, with whether it is a fault, is meant, or is not known to be either. */
export const CAUSES = {
  lost: ["fault", "Lost"],
  "dead-lettered": ["fault", "Dead-lettered"],
  removed: ["fault", "Deleted"],
  duplicated: ["fault", "Duplicated"],
  altered: ["fault", "Wrong value"],
  "other-time": ["fault", "Under another time"],
  "rollup-short": ["fault", "Rollup is short"],
  "rollup-over": ["fault", "Rollup is too high"],
  "left-out": ["meant", "Left out"],
  replaced: ["meant", "Replaced by a later change"],
  reshaped: ["meant", "Several rows, or other rows"],
  kept: ["meant", "Gone only from the table before"],
  later: ["meant", "Came after the period's end"],
  rounding: ["meant", "Rounding"],
  joined: ["unknown", "Left out or multiplied by a join"],
  "every-change": ["unknown", "Every change is added up"],
  bucketed: ["unknown", "Kept by a coarser time"],
  pending: ["unknown", "Still on their way"],
  unexplained: ["unknown", "Unexplained"],
} as const;
export type CauseKind = keyof typeof CAUSES;

const figuresShape = {
  /** Null where there is no such figure. */
  count: z.int().nullable(),
  sum: decimalSchema.nullable(),
  evidence: z.array(z.string()),
};

const hopFiguresSchema = z.object({
  name: z.string(),
  /** The view that fills it. */
  via: z.string().optional(),
  ...figuresShape,
  /** Why a figure is null, or what it leaves out. */
  note: z.string(),
});
export type HopFigures = z.infer<typeof hopFiguresSchema>;

/** Its `count` and `sum` are what it adds to the table's, against the hop before. */
const causeSchema = z.object({
  at: z.string(),
  kind: z.enum(Object.keys(CAUSES) as [CauseKind]),
  detail: z.string(),
  /** Null where it cannot be pinned on records. */
  records: countSchema.nullable(),
  ...figuresShape,
});
export type Cause = z.infer<typeof causeSchema>;

export const reconciliationSchema = numberAskedSchema.extend({
  /** `agrees`: any difference is meant. */
  answer: z.enum(["agrees", "differs", "unknown"]),
  headline: z.string(),
  /** The topic, then each table on the way to the one that was asked about. */
  hops: z.array(hopFiguresSchema),
  /** In the order of the hops. Those at a hop add up to its difference from the one before. */
  causes: z.array(causeSchema),
});
export type Reconciliation = z.infer<typeof reconciliationSchema>;

/** One topic's share, before the differences that no record explains are worked out. */
export interface TopicFigures {
  /** Empty where the topic does not lead to the table. */
  hops: (HopFigures & {
    rollup?: "rollup-short" | "rollup-over";
    isFloat?: true;
    /** Its note says why it may be wrong. */
    isDoubtful?: true;
    /** For a sound rollup by days: what the table before has got since the period's end. */
    later?: Pick<HopFigures, "count" | "sum">;
  })[];
  causes: Cause[];
}

export const tableColumnsSchema = z.object({
  table: z.string(),
  pipelines: z.array(z.string()),
  timezone: z.string(),
  /** Those that can say when a row is from, the likeliest first, those that can be added up, and those to filter by. */
  times: z.array(z.string()),
  sums: z.array(z.string()),
  filters: z.array(z.string()),
});
export type TableColumns = z.infer<typeof tableColumnsSchema>;
