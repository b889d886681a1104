import type { Incident, IncidentHeader } from "@/lib/model/incident";
import { INCIDENT_STATUS_LABELS } from "@/lib/model/incident-status";
import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { findIncident } from "@/lib/service/find-incident";
import { parseInput } from "@/lib/service/parse-input";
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
