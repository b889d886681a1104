import { eventBy } from "@/lib/incidents/verbs/incident-input";
import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun } from "@/lib/service/find-run";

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
