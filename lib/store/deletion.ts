import type { ExpressionBuilder, Kysely } from "kysely";
import type { Subject } from "@/lib/model/share";
import { atomically } from "./database";
import { isMadeBy } from "./runs";
import type { Tables } from "./tables";

/** No foreign key ties a link to what it shows. */
async function deleteLinks(db: Kysely<Tables>, kind: Subject["kind"], ids: string[]): Promise<void> {
  await db.deleteFrom("shares").where("subject_kind", "=", kind).where("subject_id", "in", ids).execute();
}

/** For within a transaction. It fails for a run that is in an incident. */
async function deleteRuns(db: Kysely<Tables>, ids: string[]): Promise<void> {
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

/** `clean`: watch's runs that accounted for everything with no stage failing. `watch`: all of watch's. `other`: the rest. */
export type RunClass = "clean" | "watch" | "other";

type Runs = ExpressionBuilder<Tables, "runs">;

/** Each method deletes at most `limit` of what is older than `before`, the oldest first, and says how many went. */
export class Pruner {
  constructor(private readonly db: Kysely<Tables>) {}

  /** It chooses and deletes in one transaction, so a link or an incident that is being made comes before or after. */
  runs(kind: RunClass, before: string, limit: number): Promise<number> {
    return atomically(this.db, async (tx) => {
      const rows = await tx
        .selectFrom("runs")
        .select("id")
        .where("started_at", "<", before)
        .where("updated_at", "<", before)
        .where((eb) => isOfClass(eb, kind))
        .where((eb) => eb.not(isHeld(eb, before)))
        .orderBy("started_at")
        .limit(limit)
        .execute();
      const ids = rows.map(({ id }) => id);
      await deleteRuns(tx, ids);
      return ids.length;
    });
  }

  async checks(before: string, limit: number): Promise<number> {
    const oldest = this.db
      .selectFrom("watch_checks")
      .select(["pipeline", "window_from"])
      .where("window_to", "<", before)
      .orderBy("window_from")
      .limit(limit)
      .$asTuple("pipeline", "window_from");
    const query = this.db.deleteFrom("watch_checks");
    return deleted(query.where((eb) => eb(eb.refTuple("pipeline", "window_from"), "in", oldest)));
  }

  /** Never one from the middle: a later page can be what takes back an earlier one's word. */
  async ledgerPages(before: string, limit: number): Promise<number> {
    const oldest = this.db
      .selectFrom("ledger_pages")
      .select(["pipeline", "read_at"])
      .where("read_at", "<", before)
      .orderBy("read_at")
      .limit(limit)
      .$asTuple("pipeline", "read_at");
    const query = this.db.deleteFrom("ledger_pages");
    return deleted(query.where((eb) => eb(eb.refTuple("pipeline", "read_at"), "in", oldest)));
  }

  /**
   * An alert stays while one of `webhooks` waits for it, and while it is the last word of a thread that can go on:
   * that is how a later change of its incident is known to need a call, and to whom.
   */
  async alerts(webhooks: string[], before: string, limit: number): Promise<number> {
    let oldest = this.db
      .selectFrom("alerts")
      .select("id")
      .where("raised_at", "<", before)
      .where((eb) => {
        const later = eb.selectFrom("alerts as later").select("later.id").whereRef("later.seq", ">", "alerts.seq");
        return eb.or([eb("event", "=", "can-tell"), eb.exists(later.whereRef("later.thread", "=", "alerts.thread"))]);
      });
    if (webhooks.length > 0) {
      const waiting = this.db.selectFrom("alert_deliveries").select("alert_id").where("delivered_at", "is", null);
      oldest = oldest.where("id", "not in", waiting.where("webhook", "in", webhooks));
    }
    return deleted(this.db.deleteFrom("alerts").where("id", "in", oldest.orderBy("seq").limit(limit)));
  }

  async sessions(before: string, limit: number): Promise<number> {
    const ended = this.db.selectFrom("sessions").select("secret_hash").where("expires_at", "<", before).limit(limit);
    return deleted(this.db.deleteFrom("sessions").where("secret_hash", "in", ended));
  }

  /** Attempts have no key, so those of one millisecond go together. */
  async signInAttempts(before: string, limit: number): Promise<number> {
    const oldest = this.db.selectFrom("sign_in_attempts").select("at").where("at", "<", before).limit(limit);
    return deleted(this.db.deleteFrom("sign_in_attempts").where("at", "in", oldest));
  }
}

async function deleted(query: { executeTakeFirstOrThrow: () => Promise<{ numDeletedRows: bigint }> }): Promise<number> {
  return Number((await query.executeTakeFirstOrThrow()).numDeletedRows);
}

function isOfClass(eb: Runs, kind: RunClass) {
  if (kind !== "clean") return isMadeBy(eb, kind === "watch" ? "watch" : "people");
  // The two databases share no JSON functions. Quotes within the JSON's strings are escaped, so text cannot match.
  return eb.and([
    isMadeBy(eb, "watch"),
    eb("result", "like", '%"outcome":"all-accounted-for"%'),
    eb("result", "not like", '%"status":"failing"%'),
  ]);
}

function isHeld(eb: Runs, before: string) {
  const liveLinks = eb
    .selectFrom("shares")
    .select("shares.id")
    .where("subject_kind", "=", "run")
    .whereRef("subject_id", "=", "runs.id")
    .where("revoked_at", "is", null)
    .where((link) => link.or([link("expires_at", "is", null), link("expires_at", ">", new Date().toISOString())]));
  const lateImports = eb
    .selectFrom("audit_log")
    .select("audit_log.id")
    .whereRef("target_id", "=", "runs.id")
    .where("action", "=", "import")
    .where("at", ">=", before);
  const openChecks = eb
    .selectFrom("watch_checks")
    .select("run_id")
    .whereRef("run_id", "=", "runs.id")
    .where("watch_checks.result", "like", '%"open":true%');
  return eb.or([
    eb.exists(eb.selectFrom("incident_runs").select("run_id").whereRef("run_id", "=", "runs.id")),
    eb.exists(liveLinks),
    // A chain of repeats goes from its end, so whatever stays has all the runs that it repeats.
    eb.exists(eb.selectFrom("run_repeats").select("run_id").whereRef("earlier_id", "=", "runs.id")),
    eb.exists(openChecks),
    // An imported run is as old as its import.
    eb.and([eb("origin", "=", "recorded"), eb.exists(lateImports)]),
  ]);
}
