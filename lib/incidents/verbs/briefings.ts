import type { Briefing } from "@/lib/model/briefing";
import { requireReader } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { findIncident, findRun, resultsOf } from "@/lib/service/find";
import { briefingOf, briefingOfUnfinished } from "../briefing";
import { cannotTell, periodOf } from "../periods";
import { loadIncident } from "./load-incident";

export async function getIncidentBriefing(ctx: ServiceContext, id: string): Promise<Briefing> {
  await requireReader(ctx, { kind: "incident", id });
  return (await loadIncident(ctx, await findIncident(ctx, id))).briefing;
}

/** Later runs never change it. Only the runs that it repeats have a say, in whether it shows a repair. */
export async function getRunBriefing(ctx: ServiceContext, id: string): Promise<Briefing> {
  await requireReader(ctx, { kind: "run", id });
  const summary = await findRun(ctx, id);
  const configured = summary.recorded ? undefined : ctx.config.pipelines.get(summary.pipeline)?.impact;
  const [run] = await resultsOf(ctx, [summary]);
  if (!run) return briefingOfUnfinished(summary, configured);
  const earlier = await resultsOf(ctx, (await ctx.store.runs.ancestors(id)).reverse());
  // A run that was still going when this one began would change the briefing by finishing.
  const known = earlier.filter(({ finishedAt }) => Date.parse(finishedAt) <= Date.parse(run.finishedAt));
  const together = periodOf(known, run);
  // An earlier run's good news is not this run's, where this one could not tell.
  const period = cannotTell(run) && together.missingBy.length === 0 ? periodOf([], run) : together;
  return { ...briefingOf(period, run.impact ?? configured, new Date()), recorded: summary.recorded };
}
