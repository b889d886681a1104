import { idPartsOf } from "@/lib/model/pipeline";
import type { PipelineSummary } from "@/lib/model/run-state";
import { requireMember } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { activityOf } from "./pipeline-activity";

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
