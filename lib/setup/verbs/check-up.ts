import type { Checkup } from "@/lib/model/checkup";
import { requireInvestigator, type Caller } from "@/lib/service/access";
import { ServiceError } from "@/lib/service/errors";
import { findPipeline } from "@/lib/service/find-pipeline";
import { examinePipelines } from "../doctor/examine";
import { reportOf, type StoreState } from "../doctor/report";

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
  try {
    const [store, examined] = await Promise.all([tryStore(), examinePipelines(pipelines, signal)]);
    // Reads that were cut short would show as problems.
    signal.throwIfAborted();
    return reportOf(new Date().toISOString(), store, examined);
  } catch (error) {
    if (signal.aborted) throw new ServiceError("conflict", "The checks were cancelled.");
    throw error;
  }
}
