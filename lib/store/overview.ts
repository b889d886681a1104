import type { Kysely } from "kysely";
import type { Tables } from "./tables";

/** Reads across the other stores' tables, for lists and monitoring. */
export class Overview {
  constructor(private readonly db: Kysely<Tables>) {}

  async ping(): Promise<void> {
    await this.db.selectFrom("migrations").select("version").limit(1).execute();
  }

  /** Those that are not resolved, newest first. An imported one is another installation's business. */
  async openIncidents(pipeline: string): Promise<string[]> {
    const held = this.db
      .selectFrom("incident_runs")
      .innerJoin("runs", "runs.id", "run_id")
      .select("incident_id")
      .where("pipeline", "=", pipeline);
    const rows = await this.db
      .selectFrom("incidents")
      .select("id")
      .where("status", "<>", "resolved")
      .where("origin", "=", "local")
      .where("id", "in", held)
      .orderBy("created_at", "desc")
      .orderBy("id")
      .execute();
    return rows.map(({ id }) => id);
  }
}
