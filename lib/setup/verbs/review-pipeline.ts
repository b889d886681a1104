import type { RiskReview } from "@/lib/model/risk";
import { reviewRisks } from "@/lib/pipelines/clickhouse/risks/review";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findPipeline } from "@/lib/service/find";

/** Reads how the pipeline is set up now. Nothing is stored. */
export async function reviewPipeline(ctx: ServiceContext, id: string, signal: AbortSignal): Promise<RiskReview> {
  requireInvestigator(ctx);
  const pipeline = findPipeline(ctx.config, id);
  if (!pipeline.sink) {
    const message = `The review covers pipelines that end in ClickHouse. A run of "${id}" checks its brokers and its mirror.`;
    throw new ServiceError("invalid", message, "pipeline");
  }
  try {
    const review = await reviewRisks(pipeline, signal);
    // Reads that were cut short would show as checks that could not be made.
    signal.throwIfAborted();
    return review;
  } catch (error) {
    if (signal.aborted) throw new ServiceError("conflict", "The review was cancelled.");
    throw error;
  }
}
