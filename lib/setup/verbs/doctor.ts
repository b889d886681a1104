import { loadConfig } from "@/lib/config/load";
import { ConfigError } from "@/lib/config/mistake";
import { problem } from "@/lib/core/doctor/findings";
import { OPERATOR } from "@/lib/model/actor";
import type { Checkup } from "@/lib/model/checkup";
import type { RiskReview } from "@/lib/model/risk";
import { reviewRisks } from "@/lib/pipelines/clickhouse/risks/review";
import { requireInvestigator, type Caller } from "@/lib/service/access";
import { closeContext, openContext, type ServiceContext } from "@/lib/service/context";
import { isServiceError, isStoreError, ServiceError } from "@/lib/service/errors";
import { findPipeline } from "@/lib/service/find";
import { examinePipelines, reportOf, type StoreState } from "../doctor";

/** Of one pipeline, or with null of all. The store is tried meanwhile, and the sources do not depend on it. */
export async function checkUp(
  caller: Caller,
  id: string | null,
  tryStore: () => Promise<StoreState>,
  signal: AbortSignal,
): Promise<Checkup> {
  requireInvestigator(caller);
  const pipelines = id === null ? [...caller.config.pipelines.values()] : [findPipeline(caller.config, id)];
  if (pipelines.length === 0) {
    throw new ServiceError("invalid", "The config has no pipeline to check. Add one, or run `rowtrace init`.");
  }
  const reads = Promise.all([tryStore(), examinePipelines(pipelines, signal)]);
  const [store, examined] = await unlessCancelled(reads, signal, "The checks were cancelled.");
  return reportOf(new Date().toISOString(), store, examined);
}

/** Reads that were cut short would show as problems, so their result is dropped too. */
async function unlessCancelled<T>(reads: Promise<T>, signal: AbortSignal, message: string): Promise<T> {
  return reads.finally(() => {
    if (signal.aborted) throw new ServiceError("conflict", message);
  });
}

async function tryStore(configFile: string): Promise<StoreState> {
  try {
    const ctx = await openContext({ configFile });
    await closeContext(ctx);
    return { location: ctx.store.location, fault: null };
  } catch (error) {
    if (!isServiceError(error) && !isStoreError(error)) throw error;
    return { location: null, fault: problem("The store does not open, so no run can be kept.", error.message) };
  }
}

/** For the command line. Whoever can read the config holds its credentials already, and needs no sign-in. */
export async function checkInstallation(
  configFile: string,
  pipeline: string | null,
  signal: AbortSignal,
): Promise<Checkup> {
  const config = await loadConfig(configFile, process.env).catch((error: unknown) => {
    throw error instanceof ConfigError ? new ServiceError("invalid", error.message, "configFile") : error;
  });
  return checkUp({ config, actor: OPERATOR }, pipeline, () => tryStore(configFile), signal);
}

/** What `checkServer` can be asked about. It reads no source, and refuses a `chosen` that is not among them. */
export function listCheckable(ctx: ServiceContext, chosen: string | null): string[] {
  requireInvestigator(ctx);
  if (chosen !== null) findPipeline(ctx.config, chosen);
  return [...ctx.config.pipelines.keys()];
}

/** Where the store is, and its own words for a failure, are for the operator and stay out of the answer. */
export function checkServer(ctx: ServiceContext, pipeline: string | null, signal: AbortSignal): Promise<Checkup> {
  const fault = problem("The store does not answer.", "Run `rowtrace doctor` on the server to see why.");
  const tryStore = (): Promise<StoreState> =>
    ctx.store.runs.list({ limit: 1 }).then(
      () => ({ location: null, fault: null }),
      () => ({ location: null, fault }),
    );
  return checkUp(ctx, pipeline, tryStore, signal);
}

/** Reads how the pipeline is set up now. Nothing is stored. */
export async function reviewPipeline(ctx: ServiceContext, id: string, signal: AbortSignal): Promise<RiskReview> {
  requireInvestigator(ctx);
  const pipeline = findPipeline(ctx.config, id);
  if (!pipeline.sink) {
    const message = `The review covers pipelines that end in ClickHouse. A run of "${id}" checks its brokers and its mirror.`;
    throw new ServiceError("invalid", message, "pipeline");
  }
  return unlessCancelled(reviewRisks(pipeline, signal), signal, "The review was cancelled.");
}
