import fs from "node:fs";
import path from "node:path";
import Database from "better-sqlite3";
import { Kysely, SqliteDialect } from "kysely";
import { AlertStore } from "./alerts";
import { AttemptStore } from "./attempts";
import { AuditLog } from "./audit-log";
import { BundleStore } from "./bundles";
import { StoreError } from "./errors";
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
import type { Tables } from "./tables";
import { TokenStore } from "./tokens";
import { WatchStore } from "./watches";

export const STORE_FILE = "rowtrace.db";

export interface Store {
  directory: string;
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
  close: () => Promise<void>;
}

/** Creates the store if it is missing and brings it up to date. Several processes may have it open at once. */
export async function openStore(directory: string): Promise<Store> {
  const file = path.join(/* turbopackIgnore: true */ directory, STORE_FILE);
  let database: Database.Database | undefined;
  try {
    // Runs hold record contents, so only the owner may read them. SQLite gives its side files the same mode.
    fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
    if (!fs.existsSync(file)) fs.writeFileSync(file, "", { flag: "a", mode: 0o600 });
    database = new Database(file, { timeout: 15_000 });
    database.pragma("journal_mode = WAL");
    database.pragma("foreign_keys = ON");
    const db = new Kysely<Tables>({ dialect: new SqliteDialect({ database }) });
    await migrate(db, file);
    return {
      directory,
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
      close: () => db.destroy(),
    };
  } catch (error) {
    database?.close();
    throw explainOpenFailure(error, file);
  }
}

export function explainOpenFailure(error: unknown, file: string): unknown {
  if (!(error instanceof Error) || error instanceof StoreError) return error;
  const code = "code" in error ? String(error.code) : "";
  if (code === "ERR_DLOPEN_FAILED" || error.message.includes("Could not locate the bindings file")) {
    return new StoreError(
      "The SQLite driver is not built for this version of Node. Run `npm rebuild better-sqlite3` where Rowtrace is " +
        "installed, with install scripts allowed. Without a prebuilt binary that takes python3, make and a C++ compiler.",
    );
  }
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(code)) {
    return new StoreError(
      `${file} is damaged, or is not a Rowtrace store. Restore it, or set ROWTRACE_DATA_DIR to another folder.`,
    );
  }
  if (/^(E[A-Z]+$|SQLITE_(CANTOPEN|READONLY|IOERR|FULL|PERM|BUSY))/.test(code)) {
    return new StoreError(
      `Cannot write to ${file} (${code}). Set ROWTRACE_DATA_DIR to a folder that this user can write to.`,
    );
  }
  return error;
}
