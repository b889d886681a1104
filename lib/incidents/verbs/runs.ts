import { INCIDENT_LIMITS, type Incident } from "@/lib/model/incident";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findIncident, findRun, unlessPruned } from "@/lib/service/find";
import { fields, parseInput } from "@/lib/service/parse-input";
import { getIncident } from "./get-incident";
import { eventBy, runIdSchema } from "./incident-input";
import { alreadyFiled, withUnfiledAncestors } from "./open-incident";

export const addedRunSchema = fields("Adding a run", { run: runIdSchema });

export async function requireRoomIn(ctx: ServiceContext, id: string): Promise<void> {
  if ((await ctx.store.incidents.runs(id)).length < INCIDENT_LIMITS.runs) return;
  throw new ServiceError("conflict", `An incident holds at most ${INCIDENT_LIMITS.runs} runs. Take some out first.`);
}

/** Harmless when repeated. */
export async function addRun(ctx: ServiceContext, id: string, raw: unknown): Promise<Incident> {
  requireInvestigator(ctx);
  const { run } = parseInput(addedRunSchema, raw);
  await findIncident(ctx, id);
  await findRun(ctx, run, "run");
  if ((await ctx.store.incidents.holding(run))?.id !== id) {
    await requireRoomIn(ctx, id);
    for (const runId of await withUnfiledAncestors(ctx, [run])) {
      const added = await unlessPruned(ctx, [runId], "run", ctx.store.incidents.addRun(id, runId));
      if (!added) throw alreadyFiled(runId, "run");
      await audit(ctx, "incident.change", { kind: "incident", id }, `Added the run ${runId}.`);
    }
  }
  return getIncident(ctx, id);
}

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
