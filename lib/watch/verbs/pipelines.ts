import { idPartsOf } from "@/lib/model/pipeline";
import type { PipelineSummary } from "@/lib/model/run-state";
import { watchStatusOf } from "@/lib/model/watch-status";
import { requireMember } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";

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

const MOST_CHECKS = 96;

export async function getPipeline(
  ctx: ServiceContext,
  id: string,
  checks: number = MOST_CHECKS,
): Promise<PipelineSummary> {
  requireMember(ctx);
  const [latest = null] = await ctx.store.runs.list({ pipeline: id, limit: 1 });
  const pipeline = ctx.config.pipelines.get(id);
  const activity = await activityOf(ctx, id, checks);
  if (pipeline) {
    const { database = null, table = null } = pipeline.sink ?? {};
    return {
      id,
      timezone: pipeline.timezone,
      configured: true,
      topic: pipeline.kafka.topic,
      consumer: pipeline.consumer.connect?.connector ?? pipeline.consumer.group,
      table: database && table ? `${database}.${table}` : table,
      ...(pipeline.index && { index: pipeline.index.target.name }),
      ...(pipeline.mirror && { mirror: pipeline.mirror.direction }),
      hasIdentity: idPartsOf(pipeline) !== null,
      upstream: pipeline.upstream && { kind: pipeline.upstream.kind, gives: pipeline.upstream.gives },
      latest,
      ...activity,
    };
  }
  if (!latest) throw new ServiceError("not-found", `There is no pipeline "${id}".`);
  return {
    id,
    timezone: latest.timezone,
    configured: false,
    topic: null,
    consumer: null,
    table: null,
    hasIdentity: false,
    upstream: null,
    latest,
    ...activity,
  };
}

const LISTED_CHECKS = 24;

/** The configured pipelines in the config's order, then those that only stored runs remember. */
export async function listPipelines(ctx: ServiceContext): Promise<PipelineSummary[]> {
  requireMember(ctx);
  const ids = new Set([...ctx.config.pipelines.keys(), ...(await ctx.store.runs.pipelineIds())]);
  return Promise.all([...ids].map((id) => getPipeline(ctx, id, LISTED_CHECKS)));
}
