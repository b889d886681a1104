import { loadIncident } from "@/lib/incidents/verbs/load-incident";
import { eventBy } from "@/lib/incidents/verbs/incident-input";
import type { Member } from "@/lib/model/actor";
import { INCIDENT_LIMITS } from "@/lib/model/incident";
import type { PendingAction } from "@/lib/model/watch-state";
import { audit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { clip } from "@/lib/wording/count";
import { formatInstant } from "@/lib/wording/time";
import { raiseAlert, raiseCondition } from "./raise-alert";

export const WATCHER: Member = { kind: "operator", name: "Watch", role: "investigator" };

/** Resolves an incident, or opens a resolved one again. Any other is left as it is. */
async function setStatus(ctx: ServiceContext, id: string, status: "open" | "resolved", text: string): Promise<void> {
  const event = await ctx.store.incidents.change(id, (now) =>
    (now.status === "resolved") === (status === "resolved")
      ? null
      : { header: { ...now, status, nextUpdateAt: null }, event: eventBy(WATCHER, "change", text) },
  );
  if (event) await audit(ctx, "incident.change", { kind: "incident", id }, event.text);
}

async function fileLoss(ctx: ServiceContext, pipeline: string, incidentId: string, runId: string): Promise<void> {
  const { incidents, runs } = ctx.store;
  const run = await runs.summary(runId);
  if (!run) return;
  // Someone who was looking at the dashboard may have been quicker.
  const holder = await incidents.holding(runId);
  const opened = await incidents.header(incidentId);
  if (opened && !holder) {
    // Someone may have resolved it since the check chose it, and a loss in a resolved incident would call nobody.
    await setStatus(ctx, incidentId, "open", "Set the status to Open, as a scheduled check found more rows missing.");
    await incidents.addRun(incidentId, runId);
  }
  if (!opened && !holder) {
    const event = eventBy(WATCHER, "opened", "Opened the incident, as a scheduled check found rows missing.");
    const since = `${formatInstant(run.window.from, run.timezone)} ${run.timezone}`;
    const header = {
      id: incidentId,
      title: clip(`${pipeline}: rows missing since ${since}`, INCIDENT_LIMITS.titleLength),
      status: "open" as const,
      owner: null,
      nextUpdateAt: null,
      createdAt: event.at,
      updatedAt: event.at,
      imported: false,
    };
    await incidents.create(header, [runId], event, () => new Error(`The run ${runId} was just put in an incident.`));
    await audit(ctx, "incident.open", { kind: "incident", id: incidentId });
  }
  // The key is the incident's, so a loss that joins one calls nobody again.
  const id = opened?.id ?? holder?.id ?? incidentId;
  await raiseAlert(ctx, { kind: "loss", key: id, pipeline, incidentId: id, runId });
}

/** Files a run that found some of the records back. Resolves the incident only if nothing in it is left missing, wrong or failing. Otherwise that is for a person. */
async function fileRepair(ctx: ServiceContext, incidentId: string, runId: string): Promise<void> {
  const { incidents, runs } = ctx.store;
  const header = await incidents.header(incidentId);
  if (!header || !(await runs.summary(runId))) return;
  if ((await incidents.runs(incidentId)).length < INCIDENT_LIMITS.runs) await incidents.addRun(incidentId, runId);
  if ((await loadIncident(ctx, header)).briefing.standing !== "repaired") return;
  await setStatus(ctx, incidentId, "resolved", "Set the status to Resolved, as every missing row is back.");
}

export function carryOutAction(ctx: ServiceContext, pipeline: string, action: PendingAction): Promise<void> {
  if (action.kind === "loss") return fileLoss(ctx, pipeline, action.incidentId, action.runId);
  if (action.kind === "repair") return fileRepair(ctx, action.incidentId, action.runId);
  if (action.kind === "condition") return raiseCondition(ctx, pipeline, action);
  return raiseAlert(ctx, { ...action, pipeline });
}
