import type { Kysely } from "kysely";
import { headerIn, type Bundle, type BundledIncident, type BundledRun, type ImportResult } from "@/lib/model/bundle";
import { INCIDENT_LIMITS, type IncidentEvent, type IncidentHeader } from "@/lib/model/incident";
import { addsOnce, atomically, upsert } from "./database";
import { eventRow, incidentOf, incidentRow } from "./incidents";
import { wholeBasisSchema } from "./migrations";
import { finishedColumns, newRow, snapshotRow, type RunRow } from "./runs";
import type { Tables } from "./tables";

/** A bundle cannot be stored beside what is here. The message tells the person why, and what to do. */
class BundleConflict extends Error {
  override name = "BundleConflict";
}

/** By name: Next bundles each route apart, and the store may come from another route's copy of this file. */
export const isBundleConflict = (error: unknown): error is BundleConflict =>
  error instanceof Error && error.name === "BundleConflict";

const ELSEWHERE =
  "To look at the bundle, import it into another store: with no PostgreSQL address, and ROWTRACE_DATA_DIR set to another folder.";

interface PackedRun {
  row: RunRow;
  snapshot: Tables["run_snapshots"] | null;
  repeats: string | null;
}

/** Apart from storing, so that no transaction is open while snapshots are compressed. */
async function packRun(run: BundledRun): Promise<PackedRun> {
  const row = newRow({ ...headerIn(run), recorded: true });
  const { status, repeats } = run;
  if (status !== "finished") return { row: { ...row, status, error: run.error }, snapshot: null, repeats };
  return {
    row: { ...row, ...finishedColumns(run.snapshot.run) },
    snapshot: await snapshotRow(row.id, { ...run.snapshot, ...wholeBasisSchema.parse(run.snapshot) }),
    repeats,
  };
}

function isSameRun(held: RunRow, brought: RunRow): boolean {
  const asked = (row: RunRow): string => JSON.stringify([row.pipeline, row.windowFrom, row.windowTo]);
  const found = (row: RunRow): string => {
    const { outcome, headline } = JSON.parse(row.result ?? "") as Record<string, unknown>;
    return JSON.stringify([row.pipeline, row.updatedAt, outcome, headline]);
  };
  const mark = held.result === null || brought.result === null ? asked : found;
  return mark(held) === mark(brought);
}

/** `local`: this installation made that very run, which stays untouched. */
async function storeRun(db: Kysely<Tables>, run: PackedRun): Promise<"added" | "held" | "local"> {
  const { row, snapshot } = run;
  const held = await db.selectFrom("runs").selectAll().where("id", "=", row.id).executeTakeFirst();
  if (held && !isSameRun(held, row)) {
    throw new BundleConflict(`Another run with the id "${row.id}" is here already. ${ELSEWHERE}`);
  }
  if (held?.origin === "local") return "local";
  if (held && (held.status === "finished" || !snapshot)) return "held";
  if (held) await replaceUnfinished(db, row);
  else await db.insertInto("runs").values(row).execute();
  if (snapshot) await db.insertInto("run_snapshots").values(snapshot).execute();
  return "added";
}

/** A run that looked interrupted can still finish. Its row is frozen, so it is swapped, and its ties are made again. */
async function replaceUnfinished(db: Kysely<Tables>, row: RunRow): Promise<void> {
  const filed = await db.deleteFrom("incident_runs").where("runId", "=", row.id).returningAll().execute();
  const repeats = await db
    .deleteFrom("run_repeats")
    .where((eb) => eb.or({ runId: row.id, earlierId: row.id }))
    .returningAll()
    .execute();
  await db.deleteFrom("runs").where("id", "=", row.id).execute();
  await db.insertInto("runs").values(row).execute();
  if (filed.length > 0) await db.insertInto("incident_runs").values(filed).execute();
  if (repeats.length > 0) await db.insertInto("run_repeats").values(repeats).execute();
}

export class BundleStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** Stores all of a bundle, or throws a `BundleConflict` and stores none. What was made here is never touched. */
  async add(bundle: Bundle): Promise<ImportResult> {
    const runs = await Promise.all(bundle.runs.map(packRun));
    return atomically(this.db, (tx) => storeAll(tx, bundle, runs));
  }
}

async function storeAll(db: Kysely<Tables>, bundle: Bundle, runs: PackedRun[]): Promise<ImportResult> {
  const { subject, incident } = bundle;
  const results: Awaited<ReturnType<typeof storeRun>>[] = [];
  for (const run of runs) results.push(await storeRun(db, run));
  const runsAdded = results.filter((result) => result === "added").length;

  const own = runs[results.indexOf("local")];
  if (own) {
    if (runsAdded === 0 && (await holdsIncidentOf(db, bundle))) {
      return { subject, changed: false, runsAdded, notesAdded: 0 };
    }
    throw new BundleConflict(
      `The run "${own.row.id}" was made here, and a bundle cannot add to this installation's own work. ${ELSEWHERE}`,
    );
  }

  let changed = runsAdded > 0;
  for (const { row, repeats: earlierId } of runs) {
    if (earlierId && (await addsOnce(db, "run_repeats", { runId: row.id, earlierId }, "runId"))) changed = true;
  }
  if (!incident) return { subject, changed, runsAdded, notesAdded: 0 };
  const stored = await storeIncident(db, { ...bundle, incident });
  return { subject, changed: changed || stored.changed, runsAdded, notesAdded: stored.notesAdded };
}

/** True where a bundle that came home brings no incident or note that is not here. */
async function holdsIncidentOf(db: Kysely<Tables>, { subject, incident }: Bundle): Promise<boolean> {
  if (!incident) return true;
  const events = await db.selectFrom("incident_events").select("id").where("incidentId", "=", subject.id).execute();
  const held = new Set(events.map(({ id }) => id));
  return held.size > 0 && incident.events.every(({ id }) => held.has(id));
}

type Arrival = Bundle & { incident: BundledIncident };

/** What earlier bundles brought. Whatever differs from it was changed here, and a later bundle leaves that alone. */
interface Brought {
  header: IncidentHeader;
  runIds: string[];
  eventIds: string[];
}

const sortable = (instant: string): string => new Date(instant).toISOString();

function headerOf({ subject: { id }, incident }: Arrival): IncidentHeader {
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
async function storeIncident(db: Kysely<Tables>, arrival: Arrival): Promise<{ changed: boolean; notesAdded: number }> {
  const header = headerOf(arrival);
  const { id } = header;
  const exportedAt = sortable(arrival.exportedAt);
  const held = await db.selectFrom("incidents").selectAll().where("id", "=", id).executeTakeFirst();
  const last = await db.selectFrom("incident_imports").selectAll().where("incidentId", "=", id).executeTakeFirst();
  if (held && (!last || held.createdAt !== header.createdAt)) {
    throw new BundleConflict(`Another incident with the id "${id}" is here already. ${ELSEWHERE}`);
  }
  // An older bundle can hold a note that was deleted since, perhaps for a pasted password.
  if (last && exportedAt < last.exportedAt) return { changed: false, notesAdded: 0 };

  const was: Brought = last ? (JSON.parse(last.brought) as Brought) : { header, runIds: [], eventIds: [] };
  const row = incidentRow(held ? merged(incidentOf(held), was.header, header) : header);
  await upsert(db, "incidents", row, "id");
  const knownEvents = new Set(was.eventIds);
  const events = arrival.incident.events.filter((event) => !knownEvents.has(event.id));
  const runIds = arrival.runs.map((run) => headerIn(run).id).filter((runId) => !was.runIds.includes(runId));
  await fileRuns(db, id, runIds);
  const added = await addEvents(db, id, events);

  const brought: Brought = {
    header,
    runIds: [...was.runIds, ...runIds],
    eventIds: [...was.eventIds, ...events.map((event) => event.id)],
  };
  const mark = { incidentId: id, exportedAt, brought: JSON.stringify(brought) };
  await upsert(db, "incident_imports", mark, "incidentId");
  return { changed: mark.brought !== last?.brought, notesAdded: added.filter(({ kind }) => kind === "note").length };
}

async function fileRuns(db: Kysely<Tables>, id: string, runIds: string[]): Promise<void> {
  for (const runId of runIds) {
    const filed = await db.selectFrom("incident_runs").selectAll().where("runId", "=", runId).executeTakeFirst();
    if (!filed) await db.insertInto("incident_runs").values({ runId, incidentId: id }).execute();
    else if (filed.incidentId !== id) {
      throw new BundleConflict(
        `The run "${runId}" is in the incident "${filed.incidentId}" here. Take it out of that one first. ${ELSEWHERE}`,
      );
    }
  }
  const all = await db.selectFrom("incident_runs").select("runId").where("incidentId", "=", id).execute();
  if (all.length > INCIDENT_LIMITS.runs) {
    throw new BundleConflict(`An incident holds at most ${INCIDENT_LIMITS.runs} runs. Take some out first.`);
  }
}

async function addEvents(db: Kysely<Tables>, id: string, events: IncidentEvent[]): Promise<IncidentEvent[]> {
  const added: IncidentEvent[] = [];
  for (const event of events) {
    const held = await db.selectFrom("incident_events").selectAll().where("id", "=", event.id).executeTakeFirst();
    // A note that was written here can come back in a bundle of this same incident.
    if (held?.incidentId === id) continue;
    if (held) throw new BundleConflict(`Another incident here has a note with the id "${event.id}". ${ELSEWHERE}`);
    await db
      .insertInto("incident_events")
      .values(eventRow(id, { ...event, at: sortable(event.at) }))
      .execute();
    added.push(event);
  }
  return added;
}
