export const imports: string[] = [
  `CREATE TABLE incident_imports (
    incident_id TEXT PRIMARY KEY REFERENCES incidents (id) ON DELETE CASCADE,
    exported_at TEXT NOT NULL,
    brought TEXT NOT NULL
  ) STRICT`,
];
