import type { Kysely } from "kysely";
import type { Notice } from "@/lib/model/alert";
import { atomically } from "./database";
import type { Tables } from "./tables";

/** An incident whose status is not what its last alert said. */
export interface Turn {
  incidentId: string;
  pipeline: string;
  event: "resolved" | "reopened";
  /** That alert's id. */
  after: string;
}

/** The outbox: what is to be said, and to which webhooks. */
export class AlertStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** False where the occasion has its alert already. */
  add(occasion: string, notice: Notice & { pipeline: string }, webhooks: string[]): Promise<boolean> {
    const { id, event, thread, pipeline, at } = notice;
    return atomically(this.db, async (tx) => {
      const added = await tx
        .insertInto("alerts")
        .values({ id, occasion, event, thread, pipeline, raised_at: at, notice: JSON.stringify(notice) })
        .onConflict((conflict) => conflict.column("occasion").doNothing())
        .returning("id")
        .executeTakeFirst();
      if (!added) return false;
      for (const webhook of webhooks) {
        await tx.insertInto("alert_deliveries").values({ alert_id: id, webhook, attempts: 0, next_at: at }).execute();
      }
      return true;
    });
  }

  async turns(): Promise<Turn[]> {
    const rows = await this.db
      .selectFrom("alerts")
      .innerJoin("incidents", "incidents.id", "thread")
      .select(["alerts.id as after", "thread as incidentId", "pipeline", "status"])
      .where((eb) => {
        const later = eb.selectFrom("alerts as later").select("later.id").whereRef("later.seq", ">", "alerts.seq");
        return eb.not(eb.exists(later.whereRef("later.thread", "=", "alerts.thread")));
      })
      .where((eb) =>
        eb.or([
          eb("status", "=", "resolved").and("event", "<>", "resolved"),
          eb("status", "<>", "resolved").and("event", "=", "resolved"),
        ]),
      )
      .orderBy("seq")
      .execute();
    return rows.map(({ status, ...turn }) => ({ ...turn, event: status === "resolved" ? "resolved" : "reopened" }));
  }

  async recipients(id: string): Promise<string[]> {
    const rows = await this.db.selectFrom("alert_deliveries").select("webhook").where("alert_id", "=", id).execute();
    return rows.map(({ webhook }) => webhook);
  }

  /** The pipeline's latest alert of an event, or in a thread. */
  async last(pipeline: string, column: "event" | "thread", value: string): Promise<Notice | null> {
    const row = await this.db
      .selectFrom("alerts")
      .select("notice")
      .where("pipeline", "=", pipeline)
      .where(column, "=", value)
      .orderBy("seq", "desc")
      .limit(1)
      .executeTakeFirst();
    return row ? (JSON.parse(row.notice) as Notice) : null;
  }
}
