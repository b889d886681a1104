import fs from "node:fs";
import path from "node:path";
import Sqlite from "better-sqlite3";
import { CompiledQuery, type DatabaseConnection, Kysely, sql, SqliteDialect, SqliteDriver } from "kysely";
import type { Database, Ddl } from "./database";
import { explainFailure } from "./sqlite-failures";
import type { Tables } from "./tables";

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
  private explaining: DatabaseConnection | undefined;

  constructor(private readonly database: Sqlite.Database) {
    super({ database });
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    const connection = await super.acquireConnection();
    return (this.explaining ??= {
      executeQuery: <Row>(query: CompiledQuery) =>
        connection.executeQuery<Row>(query).catch((error: unknown) => {
          throw explainFailure(error, this.database.name);
        }),
      streamQuery: (query, chunkSize) => connection.streamQuery(query, chunkSize),
    });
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

export function openSqlite(directory: string): Database {
  const file = fileIn(directory);
  // Runs hold record contents, so only the owner may read them. SQLite gives its side files the same mode.
  fs.mkdirSync(directory, { recursive: true, mode: 0o700 });
  if (!fs.existsSync(file)) fs.writeFileSync(file, "", { flag: "a", mode: 0o600 });
  const database = new Sqlite(file, { timeout: 15_000 });
  try {
    database.pragma("journal_mode = WAL");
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
    db: new Kysely<Tables>({ dialect }),
    location: directory,
    ddl: DDL,
    prepare: async (tx) =>
      (await sql`SELECT 1 FROM sqlite_schema WHERE name = 'migrations'`.execute(tx)).rows.length > 0,
    elsewhere: "set ROWTRACE_DATA_DIR to another folder",
  };
}
