export const signIn: string[] = [
  "CREATE TABLE server_keys (name TEXT PRIMARY KEY, secret TEXT NOT NULL) STRICT",
  `CREATE TABLE sessions (
    secret_hash TEXT PRIMARY KEY,
    holder_kind TEXT NOT NULL,
    holder_id TEXT NOT NULL,
    holder_stamp TEXT NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT NOT NULL
  ) STRICT`,
  `CREATE TABLE oidc_users (
    stamp TEXT NOT NULL,
    subject TEXT NOT NULL,
    name TEXT NOT NULL,
    group_names TEXT NOT NULL,
    PRIMARY KEY (stamp, subject)
  ) STRICT`,
  "CREATE TABLE sign_in_attempts (name_key TEXT NOT NULL, source_key TEXT NOT NULL, at TEXT NOT NULL) STRICT",
  "CREATE INDEX sign_in_attempts_by_name ON sign_in_attempts (name_key)",
  `CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    label TEXT NOT NULL,
    role TEXT NOT NULL,
    holder_kind TEXT NOT NULL,
    holder_id TEXT NOT NULL,
    holder_stamp TEXT NOT NULL,
    created_by TEXT NOT NULL,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    last_used_at TEXT,
    revoked_at TEXT
  ) STRICT`,
];
