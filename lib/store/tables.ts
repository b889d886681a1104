import type { Generated } from "kysely";
import type { Role } from "@/lib/model/actor";
import type { AlertEvent } from "@/lib/model/alert";
import type { AuditEntry } from "@/lib/model/audit";
import type { IncidentStatus } from "@/lib/model/briefing";
import type { IncidentEvent } from "@/lib/model/incident";
import type { RunStatus } from "@/lib/model/run-state";
import type { Audience, Subject } from "@/lib/model/share";
import type { Holder } from "@/lib/model/sign-in";

// Columns are text, integers and bytes only, which SQLite and PostgreSQL treat alike. Instants are ISO 8601 in UTC
// with milliseconds, so they sort as text.

/** Small, since lists read it and a running run rewrites its row at each heartbeat. */
export interface RunRow {
  id: string;
  pipeline: string;
  window_from: string;
  window_to: string;
  timezone: string;
  origin: "local" | "recorded";
  status: RunStatus;
  started_at: string;
  /** The last heartbeat while it runs, and after that the time at which it ended. */
  updated_at: string;
  /** JSON. Null once finished. */
  progress: string | null;
  error: string | null;
  /** JSON: what a list shows of a finished run. */
  result: string | null;
  /** Tells this row from one that had its id before, as when a run is pruned and then imported. Null in old rows. */
  copy_id: string | null;
}

export interface IncidentRow {
  id: string;
  title: string;
  status: IncidentStatus;
  owner: string | null;
  next_update_at: string | null;
  origin: "local" | "imported";
  created_at: string;
  updated_at: string;
  search_text: string;
}

export interface IncidentEventRow extends IncidentEvent {
  incident_id: string;
  search_text: string;
}

/** What share links and API tokens have in common. */
export interface GrantColumns {
  id: string;
  secret_hash: string;
  created_by: string;
  created_at: string;
  expires_at: string | null;
  revoked_at: string | null;
}

export interface ShareRow extends GrantColumns {
  subject_kind: Subject["kind"];
  subject_id: string;
  audience: Audience;
  label: string | null;
}

interface AuditRow extends Pick<AuditEntry, "at" | "action" | "detail"> {
  id: Generated<number>;
  actor_kind: AuditEntry["actor"]["kind"];
  actor_name: string;
  target_kind: NonNullable<AuditEntry["target"]>["kind"] | null;
  target_id: string | null;
}

export interface HolderColumns {
  holder_kind: Holder["kind"];
  holder_id: string;
  holder_stamp: string;
}

export interface TokenRow extends GrantColumns, HolderColumns {
  label: string;
  role: Role;
  last_used_at: string | null;
}

/** A later check of the same time takes its place. */
export interface CheckRow {
  pipeline: string;
  window_from: string;
  window_to: string;
  checked_at: string;
  run_id: string | null;
  /** JSON: the rest of a `Check`. */
  result: string;
}

/** What one check saw in ClickHouse's logs. */
export interface LedgerPageRow {
  pipeline: string;
  read_at: string;
  window_from: string;
  window_to: string;
  /** 1 where the page bears on earlier windows too. */
  eventful: number;
  /** Gzipped JSON. */
  page: Buffer;
}

interface AlertRow {
  /** The order of delivery. */
  seq: Generated<number>;
  id: string;
  /** What it is about. Each gets one alert. */
  occasion: string;
  event: AlertEvent;
  /** An incident's id, or that of a `cannot-tell`. */
  thread: string;
  pipeline: string;
  raised_at: string;
  /** JSON. */
  notice: string;
}

interface DeliveryRow {
  alert_id: string;
  webhook: string;
  attempts: number;
  /** When it may next be claimed: after the backoff, or once the lease has run out. */
  next_at: string;
  lease: string | null;
  /** From the webhook's Retry-After. */
  quiet_until: string | null;
  delivered_at: string | null;
  error: string | null;
}

export interface Tables {
  migrations: { version: number; applied_at: string };
  runs: RunRow;
  /** `claim` is gzipped JSON. */
  run_claims: { run_id: string; claim: Buffer };
  /** `run` is JSON. `basis` is the scope and facts as gzipped JSON; it is last so that reading `run` never walks it. */
  run_snapshots: { run_id: string; format_version: number; run: string; basis: Buffer };
  /** `run_id` was made by "Run again" on `earlier_id`. */
  run_repeats: { run_id: string; earlier_id: string };
  incidents: IncidentRow;
  incident_runs: { run_id: string; incident_id: string };
  incident_events: IncidentEventRow;
  /** `brought` is JSON: what the bundles of an imported incident have held so far. */
  incident_imports: { incident_id: string; exported_at: string; brought: string };
  shares: ShareRow;
  audit_log: AuditRow;
  server_keys: { name: string; secret: string };
  sessions: HolderColumns & { secret_hash: string; created_at: string; expires_at: string };
  /** `group_names` is JSON. */
  oidc_users: { stamp: string; subject: string; name: string; group_names: string };
  sign_in_attempts: { name_key: string; source_key: string; at: string };
  tokens: TokenRow;
  /** `state` is JSON, and null before the first check. Whoever holds the lease makes the checks that are due. */
  watches: {
    pipeline: string;
    next_at: string;
    lease: string | null;
    lease_until: string | null;
    state: string | null;
    /** Gzipped JSON: where the topic and the table stood when the last ledger page was made. */
    sample: Buffer | null;
  };
  watch_checks: CheckRow;
  /** The runs that watch made. */
  watch_runs: { run_id: string };
  ledger_pages: LedgerPageRow;
  alerts: AlertRow;
  alert_deliveries: DeliveryRow;
}
