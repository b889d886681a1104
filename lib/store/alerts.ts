import type { Expression, ExpressionBuilder, Kysely, SqlBool } from "kysely";
import type { Delivery, Notice } from "@/lib/model/alert";
import { addsOnce, atomically, changes } from "./database";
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

/** Whether the alert's thread has a later one. */
export function isFollowed(eb: ExpressionBuilder<Tables, "alerts">): Expression<SqlBool> {
  const later = eb.selectFrom("alerts as later").select("later.id").whereRef("later.seq", ">", "alerts.seq");
  return eb.exists(later.whereRef("later.thread", "=", "alerts.thread"));
}

/** The outbox: what is to be said, and to which webhooks. */
export class AlertStore {
  constructor(private readonly db: Kysely<Tables>) {}

  /** False where the occasion has its alert already. */
  add(occasion: string, notice: Notice & { pipeline: string }, webhooks: string[]): Promise<boolean> {
    const { id, event, thread, pipeline, at } = notice;
    return atomically(this.db, async (tx) => {
      const row = { id, occasion, event, thread, pipeline, raisedAt: at, notice: JSON.stringify(notice) };
      if (!(await addsOnce(tx, "alerts", row, "occasion"))) return false;
      for (const webhook of webhooks) {
        await tx.insertInto("alert_deliveries").values({ alertId: id, webhook, attempts: 0, nextAt: at }).execute();
      }
      return true;
    });
  }

  async statusChanges(): Promise<StatusChange[]> {
    const rows = await this.db
      .selectFrom("alerts")
      .innerJoin("incidents", "incidents.id", "thread")
      .select(["alerts.id as after", "thread as incidentId", "pipeline", "status"])
      .where((eb) => eb.not(isFollowed(eb)))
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
    const rows = await this.db.selectFrom("alert_deliveries").select("webhook").where("alertId", "=", id).execute();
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
      .select(["alertId", "attempts", "nextAt", "notice"])
      .where("nextAt", "<=", now)
      .where("seq", "in", firstOfEach)
      .where((eb) => eb.not(eb.exists(waiting.select("seq").where("quietUntil", ">", now))))
      .orderBy("nextAt")
      .orderBy("seq")
      .limit(1)
      .executeTakeFirst();
    if (!due) return null;
    const { notice, ...seen } = due;
    const [lease, attempt] = [newId(), seen.attempts + 1];
    const unclaimed = this.undelivered().where((eb) => eb.and({ ...seen, webhook }));
    if (!(await changes(this.db, unclaimed.set({ lease, nextAt: instantIn(leaseMs), attempts: attempt })))) return null;
    return { notice: JSON.parse(notice) as Notice, webhook, lease, attempt };
  }

  /** It counts even after the lease has run out: the webhook has the alert. */
  async delivered({ notice, webhook }: Claim): Promise<void> {
    const own = this.undelivered().where((eb) => eb.and({ alertId: notice.id, webhook }));
    await own.set({ deliveredAt: instantIn(0), lease: null, error: null }).execute();
  }

  /** For `quietMs`, which the webhook asked for, it gets no other pipeline's alerts either. */
  async failed({ notice, webhook, lease }: Claim, error: string, retryMs: number, quietMs: number): Promise<void> {
    const held = this.undelivered().where((eb) => eb.and({ alertId: notice.id, webhook, lease }));
    const [nextAt, quietUntil] = [instantIn(Math.max(retryMs, quietMs)), instantIn(quietMs)];
    await held.set({ lease: null, error, nextAt, quietUntil }).execute();
  }

  /** Ends every backoff, but no lease and no wait that a webhook asked for. */
  async hurry(): Promise<void> {
    const unleased = this.undelivered().where("lease", "is", null);
    await unleased.set({ nextAt: instantIn(0) }).execute();
  }

  backlog(pipeline: string): Promise<Backlog[]> {
    return this.waiting()
      .where("pipeline", "=", pipeline)
      .select(({ fn }) => [
        "webhook",
        fn.countAll<number>().as("waiting"),
        fn.count<number>("error").as("failing"),
        fn.min("raisedAt").as("oldestRaisedAt"),
      ])
      .groupBy("webhook")
      .execute();
  }

  /** Up to `limit` that wait, in their order, then up to `limit` that were delivered, the latest first. */
  async list(pipeline: string, limit: number): Promise<Delivery[]> {
    const all = this.all()
      .select(["alertId", "event", "pipeline", "webhook", "raisedAt", "attempts", "deliveredAt", "nextAt", "error"])
      .where("pipeline", "=", pipeline)
      .limit(limit);
    const rows = [
      ...(await all.where("deliveredAt", "is", null).orderBy("seq").orderBy("webhook").execute()),
      ...(await all.where("deliveredAt", "is not", null).orderBy("seq", "desc").orderBy("webhook").execute()),
    ];
    return rows.map(({ nextAt, error, ...row }) => ({ ...row, nextAttemptAt: row.deliveredAt ? null : nextAt, error }));
  }

  private all() {
    return this.db.selectFrom("alert_deliveries").innerJoin("alerts", "alerts.id", "alertId");
  }

  private undelivered() {
    return this.db.updateTable("alert_deliveries").where("deliveredAt", "is", null);
  }

  private waiting() {
    return this.all().where("deliveredAt", "is", null);
  }
}
