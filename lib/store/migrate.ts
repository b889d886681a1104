import type { Database } from "./database";
import { StoreError } from "./errors";
import { MIGRATIONS } from "./migrations";

/** In one transaction, so processes that start together take turns, and the later ones find nothing left to do. */
export async function migrate({ db, location, ddl, prepare, elsewhere }: Database): Promise<void> {
  await db.transaction().execute(async (tx) => {
    if (!(await prepare(tx))) {
      await tx.schema
        .createTable("migrations")
        .addColumn("version", ddl.integer, (column) => column.primaryKey())
        .addColumn("applied_at", ddl.text, (column) => column.notNull())
        .execute();
    }
    const newest = await tx.selectFrom("migrations").select("version").orderBy("version", "desc").executeTakeFirst();
    let version = newest?.version ?? 0;
    if (version > MIGRATIONS.length) {
      throw new StoreError(
        `The store in ${location} was written by a newer Rowtrace (store version ${version}; this one reads up to ` +
          `${MIGRATIONS.length}). Upgrade Rowtrace, or ${elsewhere}.`,
      );
    }
    for (const migration of MIGRATIONS.slice(version)) {
      await migration(tx, ddl);
      version += 1;
      await tx.insertInto("migrations").values({ version, applied_at: new Date().toISOString() }).execute();
    }
  });
}
