import { setTimeout as sleep } from "node:timers/promises";
import type { CreateTableBuilder, Kysely, RawBuilder } from "kysely";
import { isStoreError } from "./errors";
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
export interface Ddl {
  text: RawBuilder<unknown>;
  integer: RawBuilder<unknown>;
  bytes: RawBuilder<unknown>;
  /** A primary key that counts up. */
  serial: RawBuilder<unknown>;
  createTable: (tx: Kysely<Tables>, name: keyof Tables) => CreateTableBuilder<string>;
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
  /** Ends the sentence "Upgrade Rowtrace, or …". */
  elsewhere: string;
}

const MOST_ATTEMPTS = 100;
const LONGEST_PAUSE_MS = 500;

/**
 * Such transactions come out as if they had taken turns. On SQLite they do. PostgreSQL runs them side by side and
 * rolls one back where two collide, so `work` may be run again and must change nothing but the store. A statement
 * outside a transaction must be right by itself, as `UPDATE … WHERE status = 'running'` is.
 */
export async function atomically<T>(db: Kysely<Tables>, work: (tx: Kysely<Tables>) => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await db.transaction().setIsolationLevel("serializable").execute(work);
    } catch (error) {
      if (!isStoreError(error) || !error.collided || attempt === MOST_ATTEMPTS) throw error;
      await sleep(Math.random() * Math.min(2 ** attempt, LONGEST_PAUSE_MS));
    }
  }
}
