import type { Kysely } from "kysely";
import type { Tables } from "./tables";

/**
 * What SQLite and PostgreSQL are made to have in common. On both, a transaction holds the store's one write lock from
 * its start, so no other transaction changes what it has read. A statement outside a transaction may not wait for that
 * lock, and must be right by itself, as `UPDATE … WHERE status = 'running'` is.
 */
export interface Database {
  db: Kysely<Tables>;
  /** For people. It holds no password. */
  location: string;
  /** Migrations are written for SQLite. This gives the statements that do the same here. */
  translate: (statement: string) => string[];
  /** Runs first in the transaction that migrates. False for a store that is new. */
  prepare: (tx: Kysely<Tables>) => Promise<boolean>;
  /** Ends the sentence "Upgrade Rowtrace, or …". */
  elsewhere: string;
}
