import type { Kysely } from "kysely";
import type { BundledIncident } from "@/lib/model/bundle";
import { INCIDENT_LIMITS, type IncidentEvent, type IncidentHeader } from "@/lib/model/incident";
import { BundleConflict, ELSEWHERE } from "./bundle-runs";
import { eventRow, incidentOf, incidentRow } from "./incident-rows";
import type { Tables } from "./tables";

export interface Arrival {
  id: string;
  exportedAt: string;
  incident: BundledIncident;
  runIds: string[];
}

/** What earlier bundles brought. Whatever differs from it was changed here, and a later bundle leaves that alone. */
interface Brought {
  header: IncidentHeader;
  runIds: string[];
  eventIds: string[];
}

const sortable = (instant: string): string => new Date(instant).toISOString();

function headerOf({ id, incident }: Arrival): IncidentHeader {
  const { title, status, owner, nextUpdateAt } = incident;
  const times = { createdAt: sortable(incident.createdAt), updatedAt: sortable(incident.updatedAt) };
  return { id, title, status, owner, nextUpdateAt: nextUpdateAt && sortable(nextUpdateAt), ...times, imported: true };
}

function merged(here: IncidentHeader, was: IncidentHeader, is: IncidentHeader): IncidentHeader {
  const pick = <Key extends keyof IncidentHeader>(key: Key) => (here[key] === was[key] ? is[key] : here[key]);
  return {
    ...here,
    title: pick("title"),
    status: pick("status"),
    owner: pick("owner"),
    nextUpdateAt: pick("nextUpdateAt"),
    updatedAt: is.updatedAt > here.updatedAt ? is.updatedAt : here.updatedAt,
  };
}

/** Its runs must be stored already, and none of them be this installation's own. */
export async function storeIncident(
  db: Kysely<Tables>,
  arrival: Arrival,
): Promise<{ changed: boolean; notesAdded: number }> {
  const { id, incident } = arrival;
  const exportedAt = sortable(arrival.exportedAt);
  const header = headerOf(arrival);
  const held = await db.selectFrom("incidents").selectAll().where("id", "=", id).executeTakeFirst();
  const last = await db.selectFrom("incident_imports").selectAll().where("incident_id", "=", id).executeTakeFirst();
  if (held && (!last || held.created_at !== header.createdAt)) {
    throw new BundleConflict(`Another incident with the id "${id}" is here already. ${ELSEWHERE}`);
  }
  // An older bundle can hold a note that was deleted since, perhaps for a pasted password.
  if (last && exportedAt < last.exported_at) return { changed: false, notesAdded: 0 };

  const was: Brought = last ? (JSON.parse(last.brought) as Brought) : { header, runIds: [], eventIds: [] };
  const row = incidentRow(held ? merged(incidentOf(held), was.header, header) : header);
  await db
    .insertInto("incidents")
    .values(row)
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
  const knownEvents = new Set(was.eventIds);
  const events = incident.events.filter((event) => !knownEvents.has(event.id));
  const runIds = arrival.runIds.filter((runId) => !was.runIds.includes(runId));
  await fileRuns(db, id, runIds);
  const added = await addEvents(db, id, events);

  const brought: Brought = {
    header,
    runIds: [...was.runIds, ...runIds],
    eventIds: [...was.eventIds, ...events.map((event) => event.id)],
  };
  const mark = { incident_id: id, exported_at: exportedAt, brought: JSON.stringify(brought) };
  await db
    .insertInto("incident_imports")
    .values(mark)
    .onConflict((conflict) => conflict.column("incident_id").doUpdateSet(mark))
    .execute();
  return { changed: mark.brought !== last?.brought, notesAdded: added.filter(({ kind }) => kind === "note").length };
}

async function fileRuns(db: Kysely<Tables>, id: string, runIds: string[]): Promise<void> {
  for (const runId of runIds) {
    const filed = await db.selectFrom("incident_runs").selectAll().where("run_id", "=", runId).executeTakeFirst();
    if (!filed) await db.insertInto("incident_runs").values({ run_id: runId, incident_id: id }).execute();
    else if (filed.incident_id !== id) {
      throw new BundleConflict(
        `The run "${runId}" is in the incident "${filed.incident_id}" here. Take it out of that one first. ${ELSEWHERE}`,
      );
    }
  }
  const all = await db.selectFrom("incident_runs").select("run_id").where("incident_id", "=", id).execute();
  if (all.length > INCIDENT_LIMITS.runs) {
    throw new BundleConflict(`An incident holds at most ${INCIDENT_LIMITS.runs} runs. Take some out first.`);
  }
}

async function addEvents(db: Kysely<Tables>, id: string, events: IncidentEvent[]): Promise<IncidentEvent[]> {
  const added: IncidentEvent[] = [];
  for (const event of events) {
    const held = await db.selectFrom("incident_events").selectAll().where("id", "=", event.id).executeTakeFirst();
    // A note that was written here can come back in a bundle of this same incident.
    if (held?.incident_id === id) continue;
    if (held) throw new BundleConflict(`Another incident here has a note with the id "${event.id}". ${ELSEWHERE}`);
    await db
      .insertInto("incident_events")
      .values(eventRow(id, { ...event, at: sortable(event.at) }))
      .execute();
    added.push(event);
  }
  return added;
}
