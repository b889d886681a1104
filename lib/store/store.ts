import type { StoreAddress } from "@/lib/model/connections";
import { AlertStore, DeliveryStore } from "./alerts";
import { AuditLog } from "./audit-log";
import { BundleStore } from "./bundles";
import type { Database } from "./database";
import { Deleter, Pruner } from "./deletion";
import { StoreError } from "./errors";
import { ShareStore, TokenStore } from "./grants";
import { IncidentStore } from "./incidents";
import { MIGRATIONS } from "./migrations";
import { RunStore } from "./runs";
import { AttemptStore, OidcUserStore, SessionStore } from "./sign-in";
import { explainOpenFailure, fileIn, openSqlite } from "./sqlite";
import { LedgerPageStore, WatchStore } from "./watches";

const storeOn = ({ db, location }: Database) => ({
  /** For people: SQLite's folder, or PostgreSQL's address without its password. */
  location,
  runs: new RunStore(db),
  incidents: new IncidentStore(db),
  bundles: new BundleStore(db),
  shares: new ShareStore(db),
  audit: new AuditLog(db),
  sessions: new SessionStore(db),
  attempts: new AttemptStore(db),
  oidcUsers: new OidcUserStore(db),
  tokens: new TokenStore(db),
  alerts: new AlertStore(db),
  watches: new WatchStore(db),
  ledgerPages: new LedgerPageStore(db),
  deliveries: new DeliveryStore(db),
  pruner: new Pruner(db),
  deleter: new Deleter(db),
  ping: (): Promise<unknown> => db.selectFrom("migrations").select("version").limit(1).execute(),
  close: () => db.destroy(),
});
export type Store = ReturnType<typeof storeOn>;

/**
 * Creates the store if it is missing and brings it up to date: SQLite in a folder, or PostgreSQL at an address. Several
 * processes may have it open at once.
 */
export async function openStore(place: string | StoreAddress): Promise<Store> {
  let database: Database | undefined;
  try {
    database = typeof place === "string" ? openSqlite(place) : (await import("./postgres/open")).openPostgres(place);
    await migrate(database);
    return storeOn(database);
  } catch (error) {
    await database?.db.destroy();
    throw typeof place === "string" ? explainOpenFailure(error, fileIn(place)) : error;
  }
}

/** In one transaction, so processes that start together take turns, and the later ones find nothing left to do. */
async function migrate({ db, location, ddl, prepare, elsewhere }: Database): Promise<void> {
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
