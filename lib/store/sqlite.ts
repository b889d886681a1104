import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { CompiledQuery, sql, SqliteDialect, SqliteDriver, type DatabaseConnection } from "kysely";
import { tablesIn, type Database, type Ddl } from "./database";
import { StoreError } from "./errors";

export const STORE_FILE = "rowtrace.db";

export const fileIn = (directory: string): string => path.join(/* turbopackIgnore: true */ directory, STORE_FILE);

const DDL: Ddl = {
  text: sql`text`,
  integer: sql`integer`,
  bytes: sql`blob`,
  serial: sql`integer primary key autoincrement`,
  createTable: (tx, name) => tx.schema.createTable(name).modifyEnd(sql`strict`),
  refuse: (tx, { name, table, of, when, message }) =>
    sql`CREATE TRIGGER ${sql.id(name)} BEFORE ${sql.raw(of)} ON ${sql.id(table)} WHEN ${sql.raw(when)}
      BEGIN SELECT RAISE(ABORT, ${sql.lit(message)}); END`.execute(tx),
  allow: (tx, { name }) => sql`DROP TRIGGER ${sql.id(name)}`.execute(tx),
};

class LockingDriver extends SqliteDriver {
  constructor(private readonly database: Sqlite.Database) {
    super({ database });
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection();
    return {
      executeQuery: <Row>(query: CompiledQuery) =>
        connection.executeQuery<Row>(query).catch((error: unknown) => {
          throw explainFailure(error, this.database.name);
        }),
      streamQuery: (query, chunkSize) => connection.streamQuery(query, chunkSize),
    };
  }

  /** On a full disk SQLite has rolled back by itself, and the error of a second rollback would hide the cause. */
  override async rollbackTransaction(connection: DatabaseConnection): Promise<void> {
    if (this.database.inTransaction) await super.rollbackTransaction(connection);
  }

  /** The write lock comes first: SQLite fails a transaction that has read, if another process writes meanwhile. */
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw("BEGIN IMMEDIATE"));
  }
}

const LEAST_FREE_BYTES = 2 ** 20;

/** A small write proves little: it fits into the write-ahead log's old pages long after a run no longer does. */
async function checkRoom(file: string): Promise<void> {
  const { blocks, bavail, bsize } = await fs.promises.statfs(file);
  // Some network file systems report no size at all.
  if (blocks === 0 || bavail * bsize >= LEAST_FREE_BYTES) return;
  throw explainFailure(Object.assign(new Error("The disk is full."), { code: "ENOSPC" }), file);
}

/** This one statement does not wait for a lock, so of two processes that open a new store at once, one would fail. */
function useWriteAheadLog(database: Sqlite.Database, triesLeft = 10): void {
  try {
    database.pragma("journal_mode = WAL");
  } catch (error) {
    if (triesLeft === 0 || !(error instanceof Error && codeOf(error).startsWith("SQLITE_BUSY"))) throw error;
    database.exec("BEGIN IMMEDIATE; COMMIT");
    useWriteAheadLog(database, triesLeft - 1);
  }
}

export function openSqlite(directory: string): Database {
  const file = fileIn(directory);
  // Runs hold record contents, so only the owner may read them. SQLite gives its side files the same mode.
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  if (!fs.existsSync(file)) fs.writeFileSync(file, "", { flag: "a", mode: 0o600 });
  const database = new Sqlite(file, { timeout: 15_000 });
  try {
    useWriteAheadLog(database);
    database.pragma("foreign_keys = ON");
    // Otherwise the records of a deleted run stay readable in the file's free pages.
    database.pragma("secure_delete = ON");
  } catch (error) {
    database.close();
    throw error;
  }
  const dialect = new SqliteDialect({ database });
  dialect.createDriver = () => new LockingDriver(database);
  return {
    db: tablesIn(dialect),
    location: directory,
    ddl: DDL,
    prepare: async (tx) =>
      (await sql`SELECT 1 FROM sqlite_schema WHERE name = 'migrations'`.execute(tx)).rows.length > 0,
    checkRoom: () => checkRoom(file),
    elsewhere: "set ROWTRACE_DATA_DIR to another folder",
  };
}

const codeOf = (error: Error): string => ("code" in error ? String(error.code) : "");

/** A `StoreError` for whatever an operator can mend. A fault in a statement is Rowtrace's own, and stays as it is. */
export function explainFailure(error: unknown, file: string): unknown {
  if (!(error instanceof Error)) return error;
  const code = codeOf(error);
  // SQLite says FULL only of some writes. A quota, a limit on a file's size and a side file that cannot grow give IOERR.
  const isFull = code === "SQLITE_FULL" || code === "ENOSPC" || code === "EDQUOT";
  if (isFull || code.startsWith("SQLITE_IOERR")) {
    return new StoreError(
      `Cannot write to ${file}: its disk is ${isFull ? "full" : "full or failing"} (${code}). ` +
        "Free some space there, or move the folder to another disk and set ROWTRACE_DATA_DIR.",
    );
  }
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(code)) {
    return new StoreError(
      `${file} is damaged, or is not a Rowtrace store. Restore it, or set ROWTRACE_DATA_DIR to another folder.`,
    );
  }
  if (code.startsWith("SQLITE_BUSY")) {
    return new StoreError(`Another process keeps ${file} locked. End its transaction, and try again.`, true);
  }
  if (/^(E[A-Z]+$|SQLITE_(CANTOPEN|READONLY|PERM))/.test(code)) {
    return new StoreError(
      `Cannot write to ${file} (${code}). Set ROWTRACE_DATA_DIR to a folder that this user can write to.`,
    );
  }
  return error;
}

export function explainOpenFailure(error: unknown, file: string): unknown {
  if (!(error instanceof Error)) return error;
  if (codeOf(error) === "ERR_DLOPEN_FAILED" || error.message.includes("Could not locate the bindings file")) {
    return new StoreError(
      "The SQLite driver is not built for this version of Node. Run `npm rebuild better-sqlite3` where Rowtrace is " +
        "installed, with install scripts allowed. Without a prebuilt binary that takes python3, make and a C++ compiler.",
    );
  }
  return explainFailure(error, file);
}
