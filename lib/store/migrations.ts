import { type ColumnDefinitionBuilder as Column, type Kysely, sql } from "kysely";
import { z } from "zod";
import { NOT_READ } from "@/lib/model/observed";
import type { Ddl, Refusal } from "./database";
import { pack, unpack } from "./packed-json";
import type { Tables } from "./tables";

type Migration = (tx: Kysely<Tables>, ddl: Ddl) => Promise<void>;

const required = (column: Column): Column => column.notNull();
const key = (column: Column): Column => column.primaryKey();
const unique = (column: Column): Column => column.notNull().unique();
const partOf = (column: Column, parent: string): Column => column.references(parent).onDelete("cascade");

function frozen(table: keyof Tables): Refusal {
  return { name: `${table}_frozen`, table, of: "UPDATE", when: "TRUE", message: "a run that has ended is frozen" };
}

const runs: Migration = async (tx, { createTable, text, integer, bytes, refuse }) => {
  await createTable(tx, "runs")
    .addColumn("id", text, key)
    .addColumn("pipeline", text, required)
    .addColumn("window_from", text, required)
    .addColumn("window_to", text, required)
    .addColumn("timezone", text, required)
    .addColumn("origin", text, required)
    .addColumn("status", text, required)
    .addColumn("started_at", text, required)
    .addColumn("updated_at", text, required)
    .addColumn("progress", text)
    .addColumn("error", text)
    .addColumn("result", text)
    .addCheckConstraint("runs_check", sql`(status = 'finished') = (result IS NOT NULL)`)
    .execute();
  await tx.schema.createIndex("runs_by_start").on("runs").columns(["started_at", "id"]).execute();
  await tx.schema.createIndex("runs_by_pipeline").on("runs").columns(["pipeline", "started_at", "id"]).execute();
  await createTable(tx, "run_claims")
    .addColumn("run_id", text, (column) => partOf(key(column), "runs.id"))
    .addColumn("claim", bytes, required)
    .execute();
  await createTable(tx, "run_snapshots")
    .addColumn("run_id", text, (column) => partOf(key(column), "runs.id"))
    .addColumn("format_version", integer, required)
    .addColumn("run", text, required)
    .addColumn("basis", bytes, required)
    .execute();
  await refuse(tx, { ...frozen("runs"), when: "OLD.status <> 'running'" });
  await refuse(tx, frozen("run_claims"));
  await refuse(tx, frozen("run_snapshots"));
  // A run may be deleted whole, but its snapshot may not be taken from under it.
  const when = "EXISTS (SELECT 1 FROM runs WHERE id = OLD.run_id)";
  await refuse(tx, { ...frozen("run_snapshots"), name: "run_snapshots_kept", of: "DELETE", when });
};

const incidents: Migration = async (tx, { createTable, text, serial, refuse }) => {
  await createTable(tx, "run_repeats")
    .addColumn("run_id", text, (column) => partOf(key(column), "runs.id"))
    .addColumn("earlier_id", text, (column) => partOf(required(column), "runs.id"))
    .execute();
  await tx.schema.createIndex("run_repeats_by_earlier").on("run_repeats").column("earlier_id").execute();
  await createTable(tx, "incidents")
    .addColumn("id", text, key)
    .addColumn("title", text, required)
    .addColumn("status", text, required)
    .addColumn("owner", text)
    .addColumn("next_update_at", text)
    .addColumn("origin", text, required)
    .addColumn("created_at", text, required)
    .addColumn("updated_at", text, required)
    .addColumn("search_text", text, required)
    .execute();
  await tx.schema.createIndex("incidents_by_creation").on("incidents").columns(["created_at", "id"]).execute();
  await createTable(tx, "incident_runs")
    .addColumn("run_id", text, (column) => key(column).references("runs.id"))
    .addColumn("incident_id", text, (column) => partOf(required(column), "incidents.id"))
    .execute();
  await tx.schema.createIndex("incident_runs_by_incident").on("incident_runs").column("incident_id").execute();
  await createTable(tx, "incident_events")
    .addColumn("id", text, key)
    .addColumn("incident_id", text, (column) => partOf(required(column), "incidents.id"))
    .addColumn("at", text, required)
    .addColumn("kind", text, required)
    .addColumn("author", text, required)
    .addColumn("audience", text, required)
    .addColumn("text", text, required)
    .addColumn("search_text", text, required)
    .execute();
  await tx.schema
    .createIndex("incident_events_by_incident")
    .on("incident_events")
    .columns(["incident_id", "at"])
    .execute();
  await createTable(tx, "shares")
    .addColumn("id", text, key)
    .addColumn("secret_hash", text, unique)
    .addColumn("subject_kind", text, required)
    .addColumn("subject_id", text, required)
    .addColumn("audience", text, required)
    .addColumn("label", text)
    .addColumn("created_by", text, required)
    .addColumn("created_at", text, required)
    .addColumn("expires_at", text)
    .addColumn("revoked_at", text)
    .execute();
  await tx.schema.createIndex("shares_by_subject").on("shares").columns(["subject_kind", "subject_id"]).execute();
  await createTable(tx, "audit_log")
    .addColumn("id", serial)
    .addColumn("at", text, required)
    .addColumn("actor_kind", text, required)
    .addColumn("actor_name", text, required)
    .addColumn("action", text, required)
    .addColumn("target_kind", text)
    .addColumn("target_id", text)
    .addColumn("detail", text, required)
    .execute();
  await refuse(tx, { ...frozen("audit_log"), message: "the audit log cannot be rewritten" });
};

const signIn: Migration = async (tx, { createTable, text }) => {
  await createTable(tx, "server_keys").addColumn("name", text, key).addColumn("secret", text, required).execute();
  await createTable(tx, "sessions")
    .addColumn("secret_hash", text, key)
    .addColumn("holder_kind", text, required)
    .addColumn("holder_id", text, required)
    .addColumn("holder_stamp", text, required)
    .addColumn("created_at", text, required)
    .addColumn("expires_at", text, required)
    .execute();
  await createTable(tx, "oidc_users")
    .addColumn("stamp", text, required)
    .addColumn("subject", text, required)
    .addColumn("name", text, required)
    .addColumn("group_names", text, required)
    .addPrimaryKeyConstraint("oidc_users_pkey", ["stamp", "subject"])
    .execute();
  await createTable(tx, "sign_in_attempts")
    .addColumn("name_key", text, required)
    .addColumn("source_key", text, required)
    .addColumn("at", text, required)
    .execute();
  await tx.schema.createIndex("sign_in_attempts_by_name").on("sign_in_attempts").column("name_key").execute();
  await createTable(tx, "tokens")
    .addColumn("id", text, key)
    .addColumn("secret_hash", text, unique)
    .addColumn("label", text, required)
    .addColumn("role", text, required)
    .addColumn("holder_kind", text, required)
    .addColumn("holder_id", text, required)
    .addColumn("holder_stamp", text, required)
    .addColumn("created_by", text, required)
    .addColumn("created_at", text, required)
    .addColumn("expires_at", text)
    .addColumn("last_used_at", text)
    .addColumn("revoked_at", text)
    .execute();
};

const imports: Migration = async (tx, { createTable, text }) => {
  await createTable(tx, "incident_imports")
    .addColumn("incident_id", text, (column) => partOf(key(column), "incidents.id"))
    .addColumn("exported_at", text, required)
    .addColumn("brought", text, required)
    .execute();
};

const watch: Migration = async (tx, { createTable, text, integer, bytes }) => {
  await createTable(tx, "watches")
    .addColumn("pipeline", text, key)
    .addColumn("next_at", text, required)
    .addColumn("lease", text)
    .addColumn("lease_until", text)
    .addColumn("state", text)
    .addColumn("sample", bytes)
    .execute();
  await createTable(tx, "watch_checks")
    .addColumn("pipeline", text, required)
    .addColumn("window_from", text, required)
    .addColumn("window_to", text, required)
    .addColumn("checked_at", text, required)
    .addColumn("run_id", text, (column) => column.references("runs.id").onDelete("set null"))
    .addColumn("result", text, required)
    .addPrimaryKeyConstraint("watch_checks_pkey", ["pipeline", "window_from"])
    .execute();
  await tx.schema.createIndex("watch_checks_by_run").on("watch_checks").column("run_id").execute();
  await createTable(tx, "watch_runs")
    .addColumn("run_id", text, (column) => partOf(key(column), "runs.id"))
    .execute();
  await createTable(tx, "ledger_pages")
    .addColumn("pipeline", text, required)
    .addColumn("read_at", text, required)
    .addColumn("window_from", text, required)
    .addColumn("window_to", text, required)
    .addColumn("eventful", integer, required)
    .addColumn("page", bytes, required)
    .addPrimaryKeyConstraint("ledger_pages_pkey", ["pipeline", "read_at"])
    .execute();
};

const alerts: Migration = async (tx, { createTable, text, integer, serial }) => {
  await createTable(tx, "alerts")
    .addColumn("seq", serial)
    .addColumn("id", text, unique)
    .addColumn("occasion", text, unique)
    .addColumn("event", text, required)
    .addColumn("thread", text, required)
    .addColumn("pipeline", text, required)
    .addColumn("raised_at", text, required)
    .addColumn("notice", text, required)
    .execute();
  await tx.schema.createIndex("alerts_by_thread").on("alerts").columns(["thread", "seq"]).execute();
  await tx.schema.createIndex("alerts_by_pipeline").on("alerts").columns(["pipeline", "seq"]).execute();
  await createTable(tx, "alert_deliveries")
    .addColumn("alert_id", text, (column) => partOf(required(column), "alerts.id"))
    .addColumn("webhook", text, required)
    .addColumn("attempts", integer, required)
    .addColumn("next_at", text, required)
    .addColumn("lease", text)
    .addColumn("quiet_until", text)
    .addColumn("delivered_at", text)
    .addColumn("error", text)
    .addPrimaryKeyConstraint("alert_deliveries_pkey", ["alert_id", "webhook"])
    .execute();
  await tx.schema
    .createIndex("alert_deliveries_waiting")
    .on("alert_deliveries")
    .column("webhook")
    .where(sql.ref("delivered_at"), "is", null)
    .execute();
};

const runCopies: Migration = (tx, { text }) => tx.schema.alterTable("runs").addColumn("copy_id", text).execute();

const mapping = z.looseObject({ from: z.enum(["key", "value"]), field: z.string().nullable(), column: z.string() });
const unread = z.unknown().default(NOT_READ);

/** Fills in what a snapshot's scope and facts once lacked. Each import needs it too, and a file can hold anything there. */
export const wholeBasisSchema = z.object({
  scope: z
    .looseObject({ destination: z.string().catch("table"), identity: z.array(mapping).min(1).nullable().catch(null) })
    .catch({ destination: "table", identity: null }),
  facts: z.looseObject({ lineage: unread, logHistory: unread }).catch({ lineage: NOT_READ, logHistory: NOT_READ }),
});

const currentShapes: Migration = async (tx, { allow, refuse }) => {
  await sql`UPDATE watches SET state = replace(state, '"errands":', '"pendingActions":')`.execute(tx);
  // A run that was made here since version 7 lacks nothing, and a store can hold very many of those.
  const older = await tx
    .selectFrom("runs")
    .select("id")
    .where("status", "=", "finished")
    .where((eb) => eb("copy_id", "is", null).or("origin", "=", "recorded"))
    .execute();
  await allow(tx, frozen("run_snapshots"));
  for (const { id } of older) {
    const row = await tx.selectFrom("run_snapshots").select("basis").where("run_id", "=", id).executeTakeFirst();
    // One damaged run must not keep the whole store shut.
    const stored = row && (await unpack(row.basis).catch(() => null));
    if (!stored) continue;
    const basis = await pack(wholeBasisSchema.parse(stored));
    await tx.updateTable("run_snapshots").set({ basis }).where("run_id", "=", id).execute();
  }
  await refuse(tx, frozen("run_snapshots"));
};

/** A migration's version is its place here, from 1. Add to the end, and never edit one that has been released. */
export const MIGRATIONS: Migration[] = [runs, incidents, signIn, imports, watch, alerts, runCopies, currentShapes];
