import type { Kysely } from "kysely";
import type { Delivery, Notice } from "@/lib/model/alert";
import { atomically } from "./database";
import { newId } from "./ids";
import type { Tables } from "./tables";

/** An incident whose status is not what its last alert said. */
export interface StatusChange {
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

  async statusChanges(): Promise<StatusChange[]> {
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
    return rows.map(({ status, ...change }) => ({ ...change, event: status === "resolved" ? "resolved" : "reopened" }));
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

/** The right to make one attempt, until its lease runs out. */
export interface Claim {
  notice: Notice;
  webhook: string;
  lease: string;
  /** From 1. */
  attempt: number;
}

export interface Backlog {
  webhook: string;
  waiting: number;
  /** How many of them failed at their last attempt. */
  failing: number;
  oldestRaisedAt: string;
}

const instantIn = (ms: number): string => new Date(Date.now() + ms).toISOString();

/** Each alert's way to each of its webhooks. Any number of processes may work through it at once. */
export class DeliveryStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** Takes the webhook's next delivery that is due. Only the first that waits for each pipeline can be. */
  async claim(webhook: string, leaseMs: number): Promise<Claim | null> {
    const now = instantIn(0);
    const waiting = this.waiting().where("webhook", "=", webhook);
    const firstOfEach = waiting.select((eb) => eb.fn.min("seq").as("seq")).groupBy("pipeline");
    const due = await waiting
      .select(["alert_id", "attempts", "next_at", "notice"])
      .where("next_at", "<=", now)
      .where("seq", "in", firstOfEach)
      .where((eb) => eb.not(eb.exists(waiting.select("seq").where("quiet_until", ">", now))))
      .orderBy("next_at")
      .orderBy("seq")
      .limit(1)
      .executeTakeFirst();
    if (!due) return null;
    const { notice, ...seen } = due;
    const lease = newId();
    const { numUpdatedRows } = await this.db
      .updateTable("alert_deliveries")
      .set({ lease, next_at: instantIn(leaseMs), attempts: seen.attempts + 1 })
      .where((eb) => eb.and({ ...seen, webhook }))
      .where("delivered_at", "is", null)
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) return null;
    return { notice: JSON.parse(notice) as Notice, webhook, lease, attempt: seen.attempts + 1 };
  }

  /** It counts even after the lease has run out: the webhook has the alert. */
  async delivered({ notice, webhook }: Claim): Promise<void> {
    await this.db
      .updateTable("alert_deliveries")
      .set({ delivered_at: instantIn(0), lease: null, error: null })
      .where((eb) => eb.and({ alert_id: notice.id, webhook }))
      .where("delivered_at", "is", null)
      .execute();
  }

  /** For `quietMs`, which the webhook asked for, it gets no other pipeline's alerts either. */
  async failed({ notice, webhook, lease }: Claim, error: string, retryMs: number, quietMs: number): Promise<void> {
    await this.db
      .updateTable("alert_deliveries")
      .set({ lease: null, error, next_at: instantIn(Math.max(retryMs, quietMs)), quiet_until: instantIn(quietMs) })
      .where((eb) => eb.and({ alert_id: notice.id, webhook, lease }))
      .execute();
  }

  /** Ends every backoff, but no lease and no wait that a webhook asked for. */
  async hurry(): Promise<void> {
    await this.db
      .updateTable("alert_deliveries")
      .set({ next_at: instantIn(0) })
      .where("delivered_at", "is", null)
      .where("lease", "is", null)
      .execute();
  }

  backlog(pipeline: string): Promise<Backlog[]> {
    return this.waiting()
      .where("pipeline", "=", pipeline)
      .select(({ fn }) => [
        "webhook",
        fn.countAll<number>().as("waiting"),
        fn.count<number>("error").as("failing"),
        fn.min("raised_at").as("oldestRaisedAt"),
      ])
      .groupBy("webhook")
      .execute();
  }

  /** Up to `limit` that wait, in their order, then up to `limit` that were delivered, the latest first. */
  async list(pipeline: string, limit: number): Promise<Delivery[]> {
    const all = this.all().selectAll().where("pipeline", "=", pipeline).limit(limit);
    const rows = [
      ...(await all.where("delivered_at", "is", null).orderBy("seq").orderBy("webhook").execute()),
      ...(await all.where("delivered_at", "is not", null).orderBy("seq", "desc").orderBy("webhook").execute()),
    ];
    return rows.map((row) => ({
      alertId: row.id,
      event: row.event,
      pipeline,
      webhook: row.webhook,
      raisedAt: row.raised_at,
      attempts: row.attempts,
      deliveredAt: row.delivered_at,
      nextAttemptAt: row.delivered_at === null ? row.next_at : null,
      error: row.error,
    }));
  }

  private all() {
    return this.db.selectFrom("alert_deliveries").innerJoin("alerts", "alerts.id", "alert_id");
  }

  private waiting() {
    return this.all().where("delivered_at", "is", null);
  }
}
