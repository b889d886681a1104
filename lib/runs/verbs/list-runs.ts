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
  type JourneySort,
} from "@/lib/model/journey";
import { RUN_MAKERS, type LiveStatus, type RunSummary } from "@/lib/model/run-state";
import { requireDetail, requireMember, requireReader } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun, getRunWith } from "@/lib/service/find";

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 500;

export interface RunFilter {
  pipeline?: string;
  /** `people` or `watch`. With neither, all runs. */
  by?: string;
  limit?: number;
  /** The id of the last run of the previous page. */
  before?: string;
}

/** Newest first. */
export async function listRuns(ctx: ServiceContext, filter: RunFilter = {}): Promise<RunSummary[]> {
  requireMember(ctx);
  const { pipeline, limit = DEFAULT_LIMIT } = filter;
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT) {
    throw new ServiceError("invalid", `The limit must be a whole number from 1 to ${MAX_LIMIT}.`, "limit");
  }
  const by = RUN_MAKERS.find((maker) => maker === filter.by);
  if (filter.by && !by)
    throw new ServiceError("invalid", "Runs are made by people or by watch. Name one, or neither.", "by");
  const before = filter.before ? await ctx.store.runs.summary(filter.before) : undefined;
  if (before === null) throw new ServiceError("invalid", "There is no such run to list from.", "before");
  return ctx.store.runs.list({ pipeline, by, limit, before });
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

export function parseJourneyFilter({ bucket, search = "" }: TypedJourneyFilter): JourneyFilter {
  const group = JOURNEY_GROUPS.find((name) => name === bucket) ?? null;
  if (bucket && !group) {
    throw new ServiceError("invalid", `The bucket must be one of ${JOURNEY_GROUPS.join(", ")}.`, "bucket");
  }
  return { bucket: group, search: search.trim() };
}

export interface JourneyQuery extends TypedJourneyFilter {
  page?: number;
  limit?: number;
  sort?: string;
  order?: string;
}

/** One page of a run's traced ids, trouble first unless the query sorts them. */
export async function listJourneys(ctx: ServiceContext, id: string, query: JourneyQuery = {}): Promise<JourneyPage> {
  await requireDetail(ctx, { kind: "run", id });
  const { page = 1, limit = DEFAULT_JOURNEY_LIMIT } = query;
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_JOURNEY_LIMIT) {
    throw new ServiceError("invalid", `The limit must be a whole number from 1 to ${MAX_JOURNEY_LIMIT}.`, "limit");
  }
  if (!Number.isSafeInteger(page) || page < 1) {
    throw new ServiceError("invalid", "The page must be a whole number from 1.", "page");
  }
  const filter = { ...parseJourneyFilter(query), sort: parseSort(query) };
  return pageOfJourneys((await getRunWith(ctx, id, "journeys")).journeys, { ...filter, page, limit });
}

function parseSort({ sort, order = "asc" }: JourneyQuery): JourneySort | null {
  if (order !== "asc" && order !== "desc") throw new ServiceError("invalid", "The order must be asc or desc.", "order");
  if (!sort) return null;
  const column = JOURNEY_COLUMNS.find((name) => name === sort);
  if (column) return { column, order };
  throw new ServiceError("invalid", `The sort must be one of ${JOURNEY_COLUMNS.join(", ")}.`, "sort");
}
