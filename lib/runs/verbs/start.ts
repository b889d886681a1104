import { eventBy, requireRoomIn } from "@/lib/incidents/verbs/change";
import { idPartsOf } from "@/lib/model/pipeline";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun, unlessPruned } from "@/lib/service/find";
import { launch, type RunOptions, type StartedRun } from "./launch";
import { parseRunInput, readAdapterLog } from "./run-input";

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
  const narrowing = await ctx.store.runs.narrowing(id);
  return unlessPruned(
    ctx,
    [id],
    null,
    launch(ctx, { pipeline, window: earlier.window, upstream, ...narrowing }, options, id),
  );
}

/** Works on another process's run too: that process learns of it at its next heartbeat. Harmless when repeated. */
export async function cancelRun(ctx: ServiceContext, id: string): Promise<void> {
  requireInvestigator(ctx);
  await ctx.store.runs.stop(id, "cancelled");
  const run = await findRun(ctx, id);
  if (run.status !== "cancelled") throw new ServiceError("conflict", "This run has already ended.");
  const own = ctx.active.get(id);
  own?.controller.abort();
  await audit(ctx, "run.cancel", { kind: "run", id });
  // Whoever cancels a run to make room for another must find the room. A runner that is slow to stop is killed.
  await own?.done;
}

/** With its evidence and its links. Its incident's timeline says so, since a run's going can turn an incident green. */
export async function deleteRun(ctx: ServiceContext, id: string): Promise<void> {
  const member = requireInvestigator(ctx);
  const { pipeline, status } = await findRun(ctx, id);
  if (status === "running") throw new ServiceError("conflict", "This run is still under way. Cancel it first.");
  const { incidents, deleter } = ctx.store;
  const incident = await incidents.holding(id);
  if (incident) await incidents.removeRun(incident.id, id, eventBy(member, "change", `Deleted the run ${id}.`));
  if (!(await deleter.run(id))) {
    throw new ServiceError("conflict", "This is its incident's only run. Delete the incident together with its runs.");
  }
  await audit(ctx, "run.delete", { kind: "run", id }, `A run of ${pipeline}.`);
}
