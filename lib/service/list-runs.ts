import type { RunSummary } from "@/lib/model/run-state";
import { requireMember } from "./access";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 500;

export interface RunFilter {
  pipeline?: string;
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
  const before = filter.before ? await ctx.store.runs.summary(filter.before) : undefined;
  if (before === null) throw new ServiceError("invalid", "There is no such run to list from.", "before");
  return ctx.store.runs.list({ pipeline, limit, before });
}
