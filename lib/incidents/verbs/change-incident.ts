import type { Incident, IncidentHeader } from "@/lib/model/incident";
import { INCIDENT_STATUS_LABELS } from "@/lib/model/incident-status";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findIncident } from "@/lib/service/find";
import { fields, oneOf, parseInput } from "@/lib/service/parse-input";
import { plural } from "@/lib/wording/count";
import { formatInstant } from "@/lib/wording/time";
import { getIncident } from "./get-incident";
import { eventBy, incidentChangeSchema, nextUpdateIn } from "./incident-input";

function describeChanges(was: IncidentHeader, { title, status, owner, nextUpdateAt }: IncidentHeader, zone: string) {
  const next = nextUpdateAt && `Set the next update to ${formatInstant(nextUpdateAt, zone)} ${zone}.`;
  return [
    title !== was.title && `Changed the title to "${title}".`,
    status !== was.status && `Set the status to ${INCIDENT_STATUS_LABELS[status]}.`,
    owner !== was.owner && (owner === null ? "Cleared the owner." : `Made ${owner} the owner.`),
    nextUpdateAt !== was.nextUpdateAt && (next ?? "Cleared the next update."),
  ].filter((sentence) => sentence !== false);
}

/** A field that is left out stays as it is. */
export async function changeIncident(ctx: ServiceContext, id: string, raw: unknown): Promise<Incident> {
  const member = requireInvestigator(ctx);
  const input = parseInput(incidentChangeSchema, raw);
  await findIncident(ctx, id);
  const zone = (await ctx.store.incidents.runs(id))[0]?.timezone ?? "UTC";
  const nextUpdateAt = nextUpdateIn(input, zone, new Date());
  const event = await ctx.store.incidents.change(id, (was) => {
    const header = {
      ...was,
      title: input.title ?? was.title,
      status: input.status ?? was.status,
      owner: input.owner === undefined ? was.owner : input.owner || null,
      nextUpdateAt: nextUpdateAt === undefined ? was.nextUpdateAt : nextUpdateAt,
    };
    const changes = describeChanges(was, header, zone);
    return changes.length > 0 ? { header, event: eventBy(member, "change", changes.join(" ")) } : null;
  });
  if (event) await audit(ctx, "incident.change", { kind: "incident", id }, event.text);
  return getIncident(ctx, id);
}

export const deleteIncidentSchema = fields("A deletion", {
  runs: oneOf("What becomes of its runs", ["keep", "delete"]).default("keep"),
});

/** With its notes and its links. */
export async function deleteIncident(ctx: ServiceContext, id: string, raw: unknown = {}): Promise<void> {
  requireInvestigator(ctx);
  const withRuns = parseInput(deleteIncidentSchema, raw).runs === "delete";
  await findIncident(ctx, id);
  if (withRuns && (await ctx.store.incidents.runs(id)).some(({ status }) => status === "running")) {
    throw new ServiceError("conflict", "One of its runs is still under way. Cancel that first.");
  }
  const runs = await ctx.store.deleter.incident(id, withRuns);
  await audit(
    ctx,
    "incident.delete",
    { kind: "incident", id },
    withRuns ? `With ${plural(runs, "run")}.` : "Its runs stay.",
  );
}
