import type { Incident } from "@/lib/model/incident";
import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findIncident } from "@/lib/service/find-incident";
import { getIncident } from "./get-incident";
import { eventBy } from "./incident-input";

/** The run itself stays. The timeline records it, since taking out a run can turn an incident green. */
export async function removeRun(ctx: ServiceContext, id: string, runId: string): Promise<Incident> {
  const member = requireInvestigator(ctx);
  await findIncident(ctx, id);
  if ((await ctx.store.incidents.holding(runId))?.id !== id) {
    throw new ServiceError("not-found", `This incident has no run "${runId}".`);
  }
  const event = eventBy(member, "change", `Took out the run ${runId}.`);
  if (!(await ctx.store.incidents.removeRun(id, runId, event))) {
    throw new ServiceError("conflict", "This is the incident's only run. Add another first, or resolve the incident.");
  }
  await audit(ctx, "incident.change", { kind: "incident", id }, event.text);
  return getIncident(ctx, id);
}
