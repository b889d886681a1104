import { eventBy } from "@/lib/incidents/verbs/incident-input";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun } from "@/lib/service/find";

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
