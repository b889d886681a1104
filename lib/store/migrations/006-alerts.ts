export const alerts: string[] = [
  `CREATE TABLE alerts (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    occasion TEXT NOT NULL UNIQUE,
    event TEXT NOT NULL,
    thread TEXT NOT NULL,
    pipeline TEXT NOT NULL,
    raised_at TEXT NOT NULL,
    notice TEXT NOT NULL
  ) STRICT`,
  "CREATE INDEX alerts_by_thread ON alerts (thread, seq)",
  "CREATE INDEX alerts_by_pipeline ON alerts (pipeline, seq)",
  `CREATE TABLE alert_deliveries (
    alert_id TEXT NOT NULL REFERENCES alerts (id) ON DELETE CASCADE,
    webhook TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    next_at TEXT NOT NULL,
    lease TEXT,
    quiet_until TEXT,
    delivered_at TEXT,
    error TEXT,
    PRIMARY KEY (alert_id, webhook)
  ) STRICT`,
  "CREATE INDEX alert_deliveries_waiting ON alert_deliveries (webhook) WHERE delivered_at IS NULL",
];
