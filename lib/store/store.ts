import type { StoreAddress } from "@/lib/model/connections";
import { AlertStore } from "./alerts";
import { AttemptStore } from "./attempts";
import { AuditLog } from "./audit-log";
import { BundleStore } from "./bundles";
import type { Database } from "./database";
import { Deleter } from "./deletion";
import { DeliveryStore } from "./deliveries";
import { IncidentStore } from "./incidents";
import { LedgerPageStore } from "./ledger-pages";
import { migrate } from "./migrate";
import { OidcUserStore } from "./oidc-users";
import { Overview } from "./overview";
import { Pruner } from "./pruning";
import { RunStore } from "./runs";
import { SessionStore } from "./sessions";
import { ShareStore } from "./shares";
import { fileIn, openSqlite } from "./sqlite";
import { explainOpenFailure } from "./sqlite-failures";
import { TokenStore } from "./tokens";
import { WatchStore } from "./watches";

export { STORE_FILE } from "./sqlite";

export interface Store {
  /** For people: SQLite's folder, or PostgreSQL's address without its password. */
  location: string;
  runs: RunStore;
  incidents: IncidentStore;
  bundles: BundleStore;
  shares: ShareStore;
  audit: AuditLog;
  sessions: SessionStore;
  attempts: AttemptStore;
  oidcUsers: OidcUserStore;
  tokens: TokenStore;
  alerts: AlertStore;
  watches: WatchStore;
  ledgerPages: LedgerPageStore;
  deliveries: DeliveryStore;
  overview: Overview;
  pruner: Pruner;
  deleter: Deleter;
  close: () => Promise<void>;
}

/**
 * Creates the store if it is missing and brings it up to date: SQLite in a folder, or PostgreSQL at an address. Several
 * processes may have it open at once.
 */
export async function openStore(place: string | StoreAddress): Promise<Store> {
  let database: Database | undefined;
  try {
    database = typeof place === "string" ? openSqlite(place) : (await import("./postgres/open")).openPostgres(place);
    await migrate(database);
    const { db, location } = database;
    return {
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
      overview: new Overview(db),
      pruner: new Pruner(db),
      deleter: new Deleter(db),
      close: () => db.destroy(),
    };
  } catch (error) {
    await database?.db.destroy();
    throw typeof place === "string" ? explainOpenFailure(error, fileIn(place)) : error;
  }
}
