import { RUN_MAKERS, type RunSummary } from "@/lib/model/run-state";
import { requireMember } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";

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
