import { z } from "zod";
import { seesDetail } from "@/lib/model/actor";
import type { RunLinks } from "@/lib/model/incident";
import {
  DEFAULT_JOURNEY_LIMIT,
  JOURNEY_COLUMNS,
  JOURNEY_GROUPS,
  MAX_JOURNEY_LIMIT,
  pageOfJourneys,
  type JourneyFilter,
  type JourneyPage,
} from "@/lib/model/journey";
import { RUN_MAKERS, type LiveStatus, type RunSummary } from "@/lib/model/run-state";
import { SORT_ORDERS } from "@/lib/model/sorting";
import { requireDetail, requireMember, requireReader } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun, getRunWith } from "@/lib/service/find";
import { oneOf, pageLimit, parseInput } from "@/lib/service/parse-input";

/** A form sends the fields that were left blank, too. */
const orBlank = <Value>(schema: z.ZodType<Value>) =>
  z.preprocess((value) => (value === "" ? null : value), schema.nullable()).default(null);

const makerSchema = z.enum(RUN_MAKERS, "Runs are made by people or by watch. Name one, or neither.");

export const runFilterSchema = z.object({
  pipeline: z.string().optional(),
  by: orBlank(makerSchema).describe("Only the runs that people made or imported, or only watch's."),
  before: z.string().optional().describe("The id of the last run of the previous page."),
  limit: pageLimit(500).default(50),
});

/** Newest first. */
export async function listRuns(ctx: ServiceContext, input: unknown = {}): Promise<RunSummary[]> {
  requireMember(ctx);
  const filter = parseInput(runFilterSchema, input);
  const before = filter.before ? await ctx.store.runs.summary(filter.before) : undefined;
  if (before === null) throw new ServiceError("invalid", "There is no such run to list from.", "before");
  return ctx.store.runs.list({ ...filter, before });
}

export async function getRunLinks(ctx: ServiceContext, id: string): Promise<RunLinks> {
  const actor = await requireReader(ctx, { kind: "run", id });
  await findRun(ctx, id);
  if (actor.kind === "link" && actor.share.subject.kind === "run") return { incident: null, repeats: null };
  const incident = await ctx.store.incidents.holding(id);
  const [earlier] = await ctx.store.runs.ancestors(id);
  return { incident: incident && { id: incident.id, title: incident.title }, repeats: earlier?.id ?? null };
}

/** For polling: it stays small, where the finished run can be megabytes. */
export async function getRunStatus(ctx: ServiceContext, id: string): Promise<LiveStatus> {
  const actor = await requireReader(ctx, { kind: "run", id });
  const { status } = await findRun(ctx, id);
  // Progress carries the findings so far.
  if (status === "finished" || !seesDetail(actor)) return { status, progress: null };
  const state = await ctx.store.runs.state(id);
  return { status: state?.status ?? status, progress: state && state.status !== "finished" ? state.progress : null };
}

export interface TypedJourneyFilter {
  bucket?: string;
  search?: string;
}

const PAGE = "The page must be a whole number from 1.";

const journeyInputSchema = z.object({
  limit: pageLimit(MAX_JOURNEY_LIMIT).default(DEFAULT_JOURNEY_LIMIT),
  page: z.coerce.number(PAGE).int(PAGE).min(1, PAGE).default(1),
  bucket: orBlank(oneOf("The bucket", JOURNEY_GROUPS)),
  search: z.string().trim().default(""),
  order: z.enum(SORT_ORDERS, "The order must be asc or desc.").default("asc"),
  sort: orBlank(oneOf("The sort", JOURNEY_COLUMNS)),
});

export const parseJourneyFilter = (typed: TypedJourneyFilter): JourneyFilter =>
  parseInput(journeyInputSchema.pick({ bucket: true, search: true }), typed);

/** One page of a run's traced ids, trouble first unless the query sorts them. */
export async function listJourneys(ctx: ServiceContext, id: string, input: unknown = {}): Promise<JourneyPage> {
  await requireDetail(ctx, { kind: "run", id });
  const { sort, order, ...query } = parseInput(journeyInputSchema, input);
  const { journeys } = await getRunWith(ctx, id, "journeys");
  return pageOfJourneys(journeys, { ...query, sort: sort && { column: sort, order } });
}
