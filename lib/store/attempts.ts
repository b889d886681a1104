import type { Kysely } from "kysely";
import { atomically } from "./database";
import type { Tables } from "./tables";

export interface Attempt {
  nameKey: string;
  sourceKey: string;
}

export interface AttemptLimit {
  perSource: number;
  perName: number;
  windowMs: number;
}

export class AttemptStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** Counts the attempt, or says false if it is over the limit. One transaction does both, so no race gets past it. */
  admit({ nameKey, sourceKey }: Attempt, { perSource, perName, windowMs }: AttemptLimit): Promise<boolean> {
    return atomically(this.db, async (tx) => {
      const since = new Date(Date.now() - windowMs).toISOString();
      await tx.deleteFrom("sign_in_attempts").where("at", "<=", since).execute();
      const made = await tx.selectFrom("sign_in_attempts").selectAll().where("name_key", "=", nameKey).execute();
      if (made.length >= perName || made.filter((row) => row.source_key === sourceKey).length >= perSource)
        return false;
      const row = { name_key: nameKey, source_key: sourceKey, at: new Date().toISOString() };
      await tx.insertInto("sign_in_attempts").values(row).execute();
      return true;
    });
  }

  /** For an attempt that was admitted and then never checked. */
  async takeBack(attempt: Attempt): Promise<void> {
    await atomically(this.db, async (tx) => {
      // The rows have no key and may be equal, so all of them go, and all but the newest come back.
      const made = await deleting(tx, attempt).returningAll().execute();
      const kept = made.sort((a, b) => Date.parse(b.at) - Date.parse(a.at)).slice(1);
      if (kept.length > 0) await tx.insertInto("sign_in_attempts").values(kept).execute();
    });
  }

  async forget(attempt: Attempt): Promise<void> {
    await atomically(this.db, (tx) => deleting(tx, attempt).execute());
  }
}

function deleting(db: Kysely<Tables>, { nameKey, sourceKey }: Attempt) {
  return db.deleteFrom("sign_in_attempts").where("name_key", "=", nameKey).where("source_key", "=", sourceKey);
}
