import type { PipelineSummary } from "@/lib/model/run-state";
import { requireMember } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { getPipeline } from "./get-pipeline";

const LISTED_CHECKS = 24;

/** The configured pipelines in the config's order, then those that only stored runs remember. */
export async function listPipelines(ctx: ServiceContext): Promise<PipelineSummary[]> {
  requireMember(ctx);
  const ids = new Set([...ctx.config.pipelines.keys(), ...(await ctx.store.runs.pipelineIds())]);
  return Promise.all([...ids].map((id) => getPipeline(ctx, id, LISTED_CHECKS)));
}
