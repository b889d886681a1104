import { type Kysely, sql } from "kysely";
import { StoreError } from "./errors";
import { runs } from "./migrations/001-runs";
import { incidents } from "./migrations/002-incidents";
import { signIn } from "./migrations/003-sign-in";
import { imports } from "./migrations/004-imports";
import { watch } from "./migrations/005-watch";
import { alerts } from "./migrations/006-alerts";
import type { Tables } from "./tables";

/** A migration's version is its place here, from 1. Add to the end, and never edit one that has been released. */
const MIGRATIONS: string[][] = [runs, incidents, signIn, imports, watch, alerts];

export async function migrate(db: Kysely<Tables>, file: string): Promise<void> {
  await db.connection().execute(async (connection) => {
    // The write lock comes first, so two processes that open a new store together take turns.
    await sql`BEGIN IMMEDIATE`.execute(connection);
    try {
      await applyMissing(connection, file);
      await sql`COMMIT`.execute(connection);
    } catch (error) {
      await sql`ROLLBACK`.execute(connection);
      throw error;
    }
  });
}

async function applyMissing(db: Kysely<Tables>, file: string): Promise<void> {
  await sql`CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, applied_at TEXT NOT NULL)`.execute(db);
  const newest = await db.selectFrom("migrations").select("version").orderBy("version", "desc").executeTakeFirst();
  let version = newest?.version ?? 0;
  if (version > MIGRATIONS.length) {
    throw new StoreError(
      `${file} was written by a newer Rowtrace (store version ${version}; this one reads up to ${MIGRATIONS.length}). ` +
        "Upgrade Rowtrace, or set ROWTRACE_DATA_DIR to another folder.",
    );
  }
  for (const statements of MIGRATIONS.slice(version)) {
    for (const statement of statements) await sql.raw(statement).execute(db);
    version += 1;
    await db.insertInto("migrations").values({ version, applied_at: new Date().toISOString() }).execute();
  }
}
