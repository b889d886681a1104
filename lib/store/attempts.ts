import { type Kysely, sql } from "kysely";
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

  /** Counts the attempt, or says false if it is over the limit. One statement does both, so no race gets past it. */
  async admit({ nameKey, sourceKey }: Attempt, { perSource, perName, windowMs }: AttemptLimit): Promise<boolean> {
    const since = new Date(Date.now() - windowMs).toISOString();
    await this.db.deleteFrom("sign_in_attempts").where("at", "<=", since).execute();
    const { numAffectedRows } = await sql`
      INSERT INTO sign_in_attempts (name_key, source_key, at)
      SELECT ${nameKey}, ${sourceKey}, ${new Date().toISOString()}
      WHERE (SELECT count(*) FROM sign_in_attempts WHERE name_key = ${nameKey}) < ${perName}
        AND (SELECT count(*) FROM sign_in_attempts WHERE name_key = ${nameKey} AND source_key = ${sourceKey}) < ${perSource}
    `.execute(this.db);
    return numAffectedRows === 1n;
  }

  /** For an attempt that was admitted and then never checked. */
  async takeBack({ nameKey, sourceKey }: Attempt): Promise<void> {
    await sql`
      DELETE FROM sign_in_attempts
      WHERE rowid = (SELECT max(rowid) FROM sign_in_attempts WHERE name_key = ${nameKey} AND source_key = ${sourceKey})
    `.execute(this.db);
  }

  async forget({ nameKey, sourceKey }: Attempt): Promise<void> {
    await this.db
      .deleteFrom("sign_in_attempts")
      .where("name_key", "=", nameKey)
      .where("source_key", "=", sourceKey)
      .execute();
  }
}
