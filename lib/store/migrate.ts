import { sql } from "kysely";
import type { Database } from "./database";
import { StoreError } from "./errors";
import { runs } from "./migrations/001-runs";
import { incidents } from "./migrations/002-incidents";
import { signIn } from "./migrations/003-sign-in";
import { imports } from "./migrations/004-imports";
import { watch } from "./migrations/005-watch";
import { alerts } from "./migrations/006-alerts";
import { runCopies } from "./migrations/007-run-copies";

/**
 * A migration's version is its place here, from 1. Add to the end, and never edit one that has been released. Write it
 * for SQLite: postgres/translate.ts says what carries over.
 */
const MIGRATIONS: string[][] = [runs, incidents, signIn, imports, watch, alerts, runCopies];

const VERSIONS = "CREATE TABLE migrations (version INTEGER PRIMARY KEY, applied_at TEXT NOT NULL)";

/** In one transaction, so processes that start together take turns, and the later ones find nothing left to do. */
export async function migrate({ db, location, translate, prepare, elsewhere }: Database): Promise<void> {
  await db.transaction().execute(async (tx) => {
    const apply = async (statements: string[]) => {
      for (const statement of statements.flatMap(translate)) await sql.raw(statement).execute(tx);
    };
    if (!(await prepare(tx))) await apply([VERSIONS]);
    const newest = await tx.selectFrom("migrations").select("version").orderBy("version", "desc").executeTakeFirst();
    let version = newest?.version ?? 0;
    if (version > MIGRATIONS.length) {
      throw new StoreError(
        `The store in ${location} was written by a newer Rowtrace (store version ${version}; this one reads up to ` +
          `${MIGRATIONS.length}). Upgrade Rowtrace, or ${elsewhere}.`,
      );
    }
    for (const statements of MIGRATIONS.slice(version)) {
      await apply(statements);
      version += 1;
      await tx.insertInto("migrations").values({ version, applied_at: new Date().toISOString() }).execute();
    }
  });
}
