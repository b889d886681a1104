import { INCIDENT_LIMITS } from "@/lib/model/incident";
import type { RunSummary } from "@/lib/model/run-state";
import { requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { isServiceError } from "@/lib/service/errors";

/** The runs that a run repeats and that the actor may open, oldest first. A link to one run reaches no other. */
export async function exportableAncestors(ctx: ServiceContext, id: string): Promise<RunSummary[]> {
  const reached: RunSummary[] = [];
  for (const run of (await ctx.store.runs.ancestors(id)).reverse()) {
    try {
      await requireDetail(ctx, { kind: "run", id: run.id });
      reached.push(run);
    } catch (error) {
      if (!isServiceError(error)) throw error;
    }
  }
  return reached.slice(0, INCIDENT_LIMITS.runs - 1);
}
