import {
  CamelCasePlugin,
  Kysely,
  type AnyColumn,
  type Compilable,
  type CreateTableBuilder,
  type Dialect,
  type InsertObject,
  type RawBuilder,
} from "kysely";
import type { ColumnType } from "./columns";
import { isStoreError } from "./errors";
import { retrying } from "./retries";
import type { Tables } from "./tables";

/** A trigger that refuses a change to a row. */
export interface Refusal {
  name: string;
  table: keyof Tables;
  of: "UPDATE" | "DELETE";
  /** SQL that both databases read, in which `OLD` is the row. */
  when: string;
  message: string;
}

/** What the schema builder cannot say for both databases: the column types, strict tables and triggers. */
export interface Ddl extends Record<ColumnType, RawBuilder<unknown>> {
  createTable: (tx: Kysely<Tables>, name: keyof Tables) => CreateTableBuilder<string, string>;
  refuse: (tx: Kysely<Tables>, refusal: Refusal) => Promise<unknown>;
  /** Drops the trigger. */
  allow: (tx: Kysely<Tables>, refusal: Refusal) => Promise<unknown>;
}

export interface Database {
  db: Kysely<Tables>;
  /** For people. It holds no password. */
  location: string;
  ddl: Ddl;
  /** Runs first in the transaction that migrates, which no other process can enter after it. False for a new store. */
  prepare: (tx: Kysely<Tables>) => Promise<boolean>;
  /** Rejects where the disk is full. Only for a store whose disk can be seen from here. */
  checkRoom?: () => Promise<void>;
  /** Ends the sentence "Upgrade Rowtrace, or …". */
  elsewhere: string;
}

export const tablesIn = (dialect: Dialect): Kysely<Tables> => new Kysely({ dialect, plugins: [new CamelCasePlugin()] });

const MOST_ATTEMPTS = 100;
const LONGEST_PAUSE_MS = 500;

/**
 * Such transactions come out as if they had taken turns. On SQLite they do. PostgreSQL runs them side by side and
 * rolls one back where two collide, so `work` may be run again and must change nothing but the store. A statement
 * outside a transaction must be right by itself, as `UPDATE … WHERE status = 'running'` is.
 */
export function atomically<T>(db: Kysely<Tables>, work: (tx: Kysely<Tables>) => Promise<T>): Promise<T> {
  return retrying(
    () => db.transaction().setIsolationLevel("serializable").execute(work),
    (error, attempt) => isStoreError(error) && error.collided && attempt < MOST_ATTEMPTS,
    (attempt) => Math.random() * Math.min(2 ** attempt, LONGEST_PAUSE_MS),
  );
}

/** Runs an insert, an update or a deletion. False where it touched no row. */
export async function changes(db: Kysely<Tables>, statement: Compilable): Promise<boolean> {
  return Boolean((await db.executeQuery(statement)).numAffectedRows);
}

/** False where a row has that value of `unique` already, and then nothing changes. */
export function addsOnce<Table extends keyof Tables>(
  db: Kysely<Tables>,
  table: Table,
  row: InsertObject<Tables, Table>,
  unique: AnyColumn<Tables, Table>,
): Promise<boolean> {
  const insert = db.insertInto(table).onConflict((conflict) => conflict.column(unique).doNothing());
  return changes(db, insert.values(row));
}

/** Adds the row, or writes it over the one that has its `key`. */
export async function upsert<Table extends keyof Tables>(
  db: Kysely<Tables>,
  table: Table,
  row: InsertObject<Tables, Table>,
  ...key: AnyColumn<Tables, Table>[]
): Promise<void> {
  const insert = db.insertInto(table).values(row);
  // Kysely cannot tell that a row of an unknown table is also an update of it.
  await insert.onConflict((conflict) => conflict.columns(key).doUpdateSet(row as never)).execute();
}
