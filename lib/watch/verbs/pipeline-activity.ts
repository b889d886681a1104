import type { PipelineSummary } from "@/lib/model/run-state";
import { watchStatusOf } from "@/lib/model/watch-status";
import type { ServiceContext } from "@/lib/service/context";

const RECENT_RUNS = 12;

export type Activity = Pick<PipelineSummary, "watch" | "recentRuns" | "openIncidents" | "alerts">;

/** What has been happening to a pipeline, with up to `depth` checks. It checks no actor, and holds only counts and times. */
export async function activityOf(ctx: ServiceContext, id: string, depth: number): Promise<Activity> {
  const { runs, watches, overview, deliveries } = ctx.store;
  const settings = ctx.config.pipelines.get(id)?.watch;
  const backlog = (await deliveries.backlog(id)).filter(({ webhook }) => ctx.config.webhooks?.has(webhook));
  const sum = (field: "waiting" | "failing"): number => backlog.reduce((total, row) => total + row[field], 0);
  return {
    watch: settings
      ? watchStatusOf(settings, await watches.standing(id), await watches.history(id, depth), Date.now())
      : null,
    recentRuns: await runs.list({ pipeline: id, by: "people", limit: RECENT_RUNS }),
    openIncidents: await overview.openIncidents(id),
    alerts: { waiting: sum("waiting"), failing: sum("failing") },
  };
}
