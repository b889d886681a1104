import { seesDetail } from "@/lib/model/actor";
import type { RunLinks } from "@/lib/model/incident";
import { RUN_MAKERS, type LiveStatus, type RunSummary } from "@/lib/model/run-state";
import { requireMember, requireReader } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun } from "@/lib/service/find";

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
