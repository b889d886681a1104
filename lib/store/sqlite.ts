import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { CompiledQuery, type DatabaseConnection, Kysely, sql, SqliteDialect, SqliteDriver } from "kysely";
import type { Database } from "./database";
import { StoreError } from "./errors";
import type { Tables } from "./tables";

export const STORE_FILE = "rowtrace.db";

export const fileIn = (directory: string): string => path.join(/* turbopackIgnore: true */ directory, STORE_FILE);

class LockingDriver extends SqliteDriver {
  /** The write lock comes first: SQLite fails a transaction that has read, if another process writes meanwhile. */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("BEGIN IMMEDIATE"));
  }
}

export function openSqlite(directory: string): Database {
  const file = fileIn(directory);
  // Runs hold record contents, so only the owner may read them. SQLite gives its side files the same mode.
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  if (!fs.existsSync(file)) fs.writeFileSync(file, "", { flag: "a", mode: 0o600 });
  const database = new Sqlite(file, { timeout: 15_000 });
  try {
    database.pragma("journal_mode = WAL");
    database.pragma("foreign_keys = ON");
  } catch (error) {
    database.close();
    throw error;
  }
  const dialect = new SqliteDialect({ database });
  dialect.createDriver = () => new LockingDriver({ database });
  return {
    db: new Kysely<Tables>({ dialect }),
    location: directory,
    translate: (statement) => [statement],
    prepare: async (tx) =>
      (await sql`SELECT 1 FROM sqlite_schema WHERE name = 'migrations'`.execute(tx)).rows.length > 0,
    elsewhere: "set ROWTRACE_DATA_DIR to another folder",
  };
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
