export const runCopies: string[] = ["ALTER TABLE runs ADD COLUMN copy_id TEXT"];
