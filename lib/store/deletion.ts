import type { Kysely } from "kysely";
import type { Subject } from "@/lib/model/share";
import { atomically } from "./database";
import type { Tables } from "./tables";

/** No foreign key ties a link to what it shows. */
async function deleteLinks(db: Kysely<Tables>, kind: Subject["kind"], ids: string[]): Promise<void> {
  await db.deleteFrom("shares").where("subject_kind", "=", kind).where("subject_id", "in", ids).execute();
}

/** For within a transaction. It fails for a run that is in an incident. */
export async function deleteRuns(db: Kysely<Tables>, ids: string[]): Promise<void> {
  if (ids.length === 0) return;
  await deleteLinks(db, "run", ids);
  await db.deleteFrom("runs").where("id", "in", ids).execute();
}

/** Deletes what someone asks to have deleted, whatever its age and whichever links lead to it. */
export class Deleter {
  constructor(private readonly db: Kysely<Tables>) {}

  /** False where it is in an incident. */
  run(id: string): Promise<boolean> {
    return atomically(this.db, async (tx) => {
      if (await tx.selectFrom("incident_runs").select("run_id").where("run_id", "=", id).executeTakeFirst())
        return false;
      await deleteRuns(tx, [id]);
      return true;
    });
  }

  /** With its notes, links and alerts. It says how many runs went with it. */
  incident(id: string, withRuns: boolean): Promise<number> {
    return atomically(this.db, async (tx) => {
      const held = await tx.selectFrom("incident_runs").select("run_id").where("incident_id", "=", id).execute();
      const runIds = withRuns ? held.map(({ run_id }) => run_id) : [];
      await deleteLinks(tx, "incident", [id]);
      await tx.deleteFrom("alerts").where("thread", "=", id).execute();
      await tx.deleteFrom("incidents").where("id", "=", id).execute();
      await deleteRuns(tx, runIds);
      return runIds.length;
    });
  }
}
