import { INCIDENT_LIMITS, type Incident } from "@/lib/model/incident";
import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findIncident } from "@/lib/service/find-incident";
import { findRun, unlessPruned } from "@/lib/service/find-run";
import { fields, parseInput } from "@/lib/service/parse-input";
import { getIncident } from "./get-incident";
import { runIdSchema } from "./incident-input";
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
