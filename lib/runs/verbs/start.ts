import { requireRoomIn } from "@/lib/incidents/verbs/runs";
import { idPartsOf } from "@/lib/model/pipeline";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun, unlessPruned } from "@/lib/service/find";
import { readAdapterLog } from "./adapter-log";
import { launch, type RunOptions, type StartedRun } from "./launch";
import { parseRunInput } from "./run-input";

/** Returns once the run is in the store. See `runInputSchema` for the input. */
export async function startRun(ctx: ServiceContext, input: unknown, options: RunOptions = {}): Promise<StartedRun> {
  requireInvestigator(ctx);
  const { logs, ...plan } = parseRunInput(ctx.config, input, new Date());
  return launch(ctx, logs ? { ...plan, adapterLog: await readAdapterLog(plan, logs) } : plan, options);
}

/** Starts a new run with the pipeline, window and upstream claim of an earlier one, in the same incident. */
export async function rerun(ctx: ServiceContext, id: string, options: RunOptions = {}): Promise<StartedRun> {
  requireInvestigator(ctx);
  const earlier = await findRun(ctx, id);
  if (earlier.recorded) {
    throw new ServiceError("conflict", "This run was recorded on other servers, so it cannot be run again here.");
  }
  const pipeline = ctx.config.pipelines.get(earlier.pipeline);
  if (!pipeline) {
    throw new ServiceError("conflict", `The pipeline "${earlier.pipeline}" is not in the config. Add it to run again.`);
  }
  const upstream = await ctx.store.runs.claim(id);
  if (upstream?.kind === "ids" && upstream.ids[0]?.length !== idPartsOf(pipeline)?.length) {
    throw new ServiceError(
      "conflict",
      "The pipeline's identity has changed, so this run's ids no longer fit it. Start a new run with new ids.",
    );
  }
  const incident = await ctx.store.incidents.holding(id);
  if (incident) await requireRoomIn(ctx, incident.id);
  const edges = await ctx.store.runs.edges(id);
  return unlessPruned(ctx, [id], null, launch(ctx, { pipeline, window: earlier.window, upstream, edges }, options, id));
}
