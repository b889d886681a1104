import { sumOf } from "@/lib/model/grouping";
import { describeSubscription, idPartsOf } from "@/lib/model/pipeline";
import type { PipelineSummary } from "@/lib/model/run-state";
import { watchStatusOf } from "@/lib/model/watch";
import { requireMember } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";

const RECENT_RUNS = 12;
const MOST_CHECKS = 96;
const LISTED_CHECKS = 24;

/** With up to `checks` of its latest checks. */
export async function getPipeline(
  ctx: ServiceContext,
  id: string,
  checks: number = MOST_CHECKS,
): Promise<PipelineSummary> {
  requireMember(ctx);
  const { runs, watches, incidents, deliveries } = ctx.store;
  const [latest = null] = await runs.list({ pipeline: id, limit: 1 });
  const pipeline = ctx.config.pipelines.get(id);
  const timezone = (pipeline ?? latest)?.timezone;
  if (timezone === undefined) throw new ServiceError("not-found", `There is no pipeline "${id}".`);
  const { kafka, consumer, sink, index, mirror, upstream, watch } = pipeline ?? {};
  const { database = null, table = null } = sink ?? {};
  const backlog = (await deliveries.backlog(id)).filter(({ webhook }) => ctx.config.webhooks?.has(webhook));
  return {
    id,
    timezone,
    configured: pipeline !== undefined,
    topic: kafka?.topic ?? null,
    ...(kafka?.subscription && { topics: describeSubscription(kafka.subscription) }),
    consumer: consumer?.connect?.connector ?? consumer?.group ?? null,
    table: database && table ? `${database}.${table}` : table,
    ...(index && { index: index.target.name }),
    ...(mirror && { mirror: mirror.direction }),
    hasIdentity: pipeline !== undefined && idPartsOf(pipeline) !== null,
    upstream: upstream ? { kind: upstream.kind, gives: upstream.gives } : null,
    latest,
    watch: watch
      ? watchStatusOf(watch, await watches.standing(id), await watches.history(id, checks), Date.now())
      : null,
    recentRuns: await runs.list({ pipeline: id, by: "people", limit: RECENT_RUNS }),
    openIncidents: await incidents.unresolved(id),
    alerts: { waiting: sumOf(backlog, (row) => row.waiting), failing: sumOf(backlog, (row) => row.failing) },
  };
}

/** Those that only stored runs remember. */
export async function listUnconfigured(ctx: ServiceContext): Promise<PipelineSummary[]> {
  requireMember(ctx);
  const ids = (await ctx.store.runs.pipelineIds()).filter((id) => !ctx.config.pipelines.has(id));
  return Promise.all(ids.map((id) => getPipeline(ctx, id)));
}

/** The configured pipelines in the config's order, then those that only stored runs remember. */
export async function listPipelines(ctx: ServiceContext): Promise<PipelineSummary[]> {
  requireMember(ctx);
  const ids = new Set([...ctx.config.pipelines.keys(), ...(await ctx.store.runs.pipelineIds())]);
  return Promise.all([...ids].map((id) => getPipeline(ctx, id, LISTED_CHECKS)));
}
