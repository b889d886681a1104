export const incidents: string[] = [
  `CREATE TABLE run_repeats (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    earlier_id TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE
  ) STRICT`,
  "CREATE INDEX run_repeats_by_earlier ON run_repeats (earlier_id)",
  `CREATE TABLE incidents (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    owner TEXT,
    next_update_at TEXT,
    origin TEXT NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    search_text TEXT NOT NULL
  ) STRICT`,
  "CREATE INDEX incidents_by_creation ON incidents (created_at, id)",
  `CREATE TABLE incident_runs (
    run_id TEXT PRIMARY KEY REFERENCES runs (id),
    incident_id TEXT NOT NULL REFERENCES incidents (id) ON DELETE CASCADE
  ) STRICT`,
  "CREATE INDEX incident_runs_by_incident ON incident_runs (incident_id)",
  `CREATE TABLE incident_events (
    id TEXT PRIMARY KEY,
    incident_id TEXT NOT NULL REFERENCES incidents (id) ON DELETE CASCADE,
    at TEXT NOT NULL,
    kind TEXT NOT NULL,
    author TEXT NOT NULL,
    audience TEXT NOT NULL,
    text TEXT NOT NULL,
    search_text TEXT NOT NULL
  ) STRICT`,
  "CREATE INDEX incident_events_by_incident ON incident_events (incident_id, at)",
  `CREATE TABLE shares (
    id TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    subject_kind TEXT NOT NULL,
    subject_id TEXT NOT NULL,
    audience TEXT NOT NULL,
    label TEXT,
    created_by TEXT NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    revoked_at TEXT
  ) STRICT`,
  "CREATE INDEX shares_by_subject ON shares (subject_kind, subject_id)",
  `CREATE TABLE audit_log (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    actor_kind TEXT NOT NULL,
    actor_name TEXT NOT NULL,
    action TEXT NOT NULL,
    target_kind TEXT,
    target_id TEXT,
    detail TEXT NOT NULL
  ) STRICT`,
  `CREATE TRIGGER audit_log_frozen BEFORE UPDATE ON audit_log
    BEGIN SELECT RAISE(ABORT, 'the audit log cannot be rewritten'); END`,
];
