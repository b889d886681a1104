import type { SqlConnection, SqlUpstream } from "@/lib/model/pipeline";
import type { Window } from "@/lib/model/time";

export interface SqlColumn {
  name: string;
  /** Why values of its type cannot be ids. Null where they can. */
  unfit: "floating-point" | "binary" | null;
}

/** Every value is the server's own text, so no digit is lost. */
export type SqlRow = (string | null)[];

export interface SqlResult {
  columns: SqlColumn[];
  rows: SqlRow[];
}

export interface SqlSession {
  opened: Promise<unknown>;
  /** The server refuses a text that holds several statements. */
  run: (statement: string, onRow?: (row: SqlRow) => void) => Promise<SqlColumn[]>;
  /** Ends the connection at once, in whatever state it is. An open transaction is rolled back. */
  close: () => void;
}

/** What differs between PostgreSQL and MySQL. */
export interface SqlDriver {
  name: string;
  connect: (connection: SqlConnection) => SqlSession;
  /** The words that start the server's own client, which then asks for the password. */
  client: (connection: SqlConnection) => string[];
  /** The statements that open the read-only transaction. */
  begin: (source: SqlUpstream, window: Window, limitMs: number) => string[];
  /** What stands before the `*` of the outer query. */
  select: (limitMs: number) => string;
  literal: (instant: string, timezone: string) => string;
  /** Selects the number by which `stop` names this session. */
  sessionId: string;
  stop: (sessionId: number) => string;
  /** Null for an error that the server did not send. */
  refusalOf: (error: unknown) => Refusal | null;
}

export type Refusal = "sign-in" | "database" | "privilege" | "write" | "stopped" | "zone" | "query" | "other";
