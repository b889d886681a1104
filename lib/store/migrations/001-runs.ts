const FROZEN = "BEGIN SELECT RAISE(ABORT, 'a run that has ended is frozen'); END";

export const runs: string[] = [
  `CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    pipeline TEXT NOT NULL,
    window_from TEXT NOT NULL,
    window_to TEXT NOT NULL,
    timezone TEXT NOT NULL,
    origin TEXT NOT NULL,
    status TEXT NOT NULL,
    started_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    progress TEXT,
    error TEXT,
    result TEXT,
    CHECK ((status = 'finished') = (result IS NOT NULL))
  ) STRICT`,
  "CREATE INDEX runs_by_start ON runs (started_at, id)",
  "CREATE INDEX runs_by_pipeline ON runs (pipeline, started_at, id)",
  `CREATE TABLE run_claims (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    claim BLOB NOT NULL
  ) STRICT`,
  `CREATE TABLE run_snapshots (
    run_id TEXT PRIMARY KEY REFERENCES runs (id) ON DELETE CASCADE,
    format_version INTEGER NOT NULL,
    run TEXT NOT NULL,
    basis BLOB NOT NULL
  ) STRICT`,
  `CREATE TRIGGER runs_frozen BEFORE UPDATE ON runs WHEN OLD.status <> 'running' ${FROZEN}`,
  `CREATE TRIGGER run_claims_frozen BEFORE UPDATE ON run_claims ${FROZEN}`,
  `CREATE TRIGGER run_snapshots_frozen BEFORE UPDATE ON run_snapshots ${FROZEN}`,
  // A run may be deleted whole, but its snapshot may not be taken from under it.
  `CREATE TRIGGER run_snapshots_kept BEFORE DELETE ON run_snapshots
    WHEN EXISTS (SELECT 1 FROM runs WHERE id = OLD.run_id) ${FROZEN}`,
];
