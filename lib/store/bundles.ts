import type { Kysely } from "kysely";
import type { Bundle, ImportResult } from "@/lib/model/bundle";
import { storeIncident } from "./bundle-incident";
import { BundleConflict, ELSEWHERE, packRun, storeRepeat, storeRun, type PackedRun } from "./bundle-runs";
import { atomically } from "./database";
import type { Tables } from "./tables";

export class BundleStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** Stores all of a bundle, or throws a `BundleConflict` and stores none. What was made here is never touched. */
  async add(bundle: Bundle): Promise<ImportResult> {
    const runs = await Promise.all(bundle.runs.map(packRun));
    return atomically(this.db, (tx) => storeAll(tx, bundle, runs));
  }
}

async function storeAll(db: Kysely<Tables>, bundle: Bundle, runs: PackedRun[]): Promise<ImportResult> {
  const { subject, incident, exportedAt } = bundle;
  const reasons: Awaited<ReturnType<typeof storeRun>>[] = [];
  for (const run of runs) reasons.push(await storeRun(db, run));
  const runsAdded = reasons.filter((reason) => reason === "added").length;

  const own = runs[reasons.indexOf("local")];
  if (own) {
    if (runsAdded === 0 && (await holdsIncidentOf(db, bundle))) {
      return { subject, changed: false, runsAdded, notesAdded: 0 };
    }
    throw new BundleConflict(
      `The run "${own.row.id}" was made here, and a bundle cannot add to this installation's own work. ${ELSEWHERE}`,
    );
  }

  let changed = runsAdded > 0;
  for (const { row, repeats } of runs) {
    if (repeats !== null && (await storeRepeat(db, row.id, repeats))) changed = true;
  }
  if (!incident) return { subject, changed, runsAdded, notesAdded: 0 };
  const stored = await storeIncident(db, {
    id: subject.id,
    exportedAt,
    incident,
    runIds: runs.map(({ row }) => row.id),
  });
  return { subject, changed: changed || stored.changed, runsAdded, notesAdded: stored.notesAdded };
}

/** True where a bundle that came home brings no incident or note that is not here. */
async function holdsIncidentOf(db: Kysely<Tables>, { subject, incident }: Bundle): Promise<boolean> {
  if (!incident) return true;
  const events = await db.selectFrom("incident_events").select("id").where("incident_id", "=", subject.id).execute();
  const held = new Set(events.map(({ id }) => id));
  return held.size > 0 && incident.events.every(({ id }) => held.has(id));
}
