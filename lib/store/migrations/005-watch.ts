export const watch: string[] = [
  `CREATE TABLE watches (
    pipeline TEXT PRIMARY KEY,
    next_at TEXT NOT NULL,
    lease TEXT,
    lease_until TEXT,
    state TEXT,
    sample BLOB
  ) STRICT`,
  `CREATE TABLE watch_checks (
    pipeline TEXT NOT NULL,
    window_from TEXT NOT NULL,
    window_to TEXT NOT NULL,
    checked_at TEXT NOT NULL,
    run_id TEXT REFERENCES runs (id) ON DELETE SET NULL,
    result TEXT NOT NULL,
    PRIMARY KEY (pipeline, window_from)
  ) STRICT`,
  "CREATE INDEX watch_checks_by_run ON watch_checks (run_id)",
  "CREATE TABLE watch_runs (run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE) STRICT",
  `CREATE TABLE ledger_pages (
    pipeline TEXT NOT NULL,
    read_at TEXT NOT NULL,
    window_from TEXT NOT NULL,
    window_to TEXT NOT NULL,
    eventful INTEGER NOT NULL,
    page BLOB NOT NULL,
    PRIMARY KEY (pipeline, read_at)
  ) STRICT`,
];
