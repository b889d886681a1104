import { CompiledQuery, Kysely, PostgresDialect, PostgresDriver, sql, type DatabaseConnection } from "kysely";
import type { StoreAddress } from "@/lib/model/connections";
import type { Database } from "../database";
import { StoreError } from "../errors";
import type { Tables } from "../tables";
import { serverOf } from "./failures";
import { createPool } from "./pool";
import { translate } from "./translate";

/** "rowtrace" in ASCII, as the key of an advisory lock. */
const WRITE_LOCK = 0x726f777472616365n;

// All of it ends with the transaction, so nothing is left on a connection that a pooler hands on.
const BEGIN = [
  // Under a stricter default, the transaction would see the store as it was before the wait for the lock.
  "BEGIN ISOLATION LEVEL READ COMMITTED",
  // A replica that hangs or is cut off while it has the lock loses it, before the others give up waiting.
  "SET LOCAL idle_in_transaction_session_timeout = '60s'",
  "SET LOCAL lock_timeout = '90s'",
  `SELECT pg_advisory_xact_lock(${WRITE_LOCK})`,
].join("; ");

class LockingDriver extends PostgresDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw(BEGIN));
  }
}

export function openPostgres(address: StoreAddress): Database {
  const pool = createPool(address);
  const dialect = new PostgresDialect({ pool });
  dialect.createDriver = () => new LockingDriver({ pool });
  const location = `postgres://${address.username}@${serverOf(address)}/${address.database}`;
  const elsewhere = `name another database in ${address.setting}`;
  return {
    db: new Kysely<Tables>({ dialect }),
    location,
    translate,
    elsewhere,
    async prepare(tx) {
      const { encoding, tables } = await inspect(tx);
      if (encoding !== "UTF8") {
        throw new StoreError(
          `${location} is in ${encoding}, which cannot hold all text. Create it with ENCODING 'UTF8', or ${elsewhere}.`,
        );
      }
      if (["migrations", "run_snapshots"].every((name) => tables.includes(name))) return true;
      if (tables.length === 0) return false;
      throw new StoreError(
        `${location} holds tables that are not Rowtrace's, such as ${tables.slice(0, 3).join(", ")}. Give it a ` +
          `schema of its own, with CREATE SCHEMA AUTHORIZATION "${address.username}", or ${elsewhere}.`,
      );
    },
  };
}

interface Contents {
  encoding: string;
  tables: string[];
}

/** Also narrows the search path to the store's schema, which the functions of its triggers then keep. */
async function inspect(tx: Kysely<Tables>): Promise<Contents> {
  const { rows } = await sql<Contents>`
    SELECT current_setting('server_encoding') AS encoding,
      set_config('search_path', coalesce(quote_ident(current_schema()), ''), true),
      ARRAY(
        SELECT relname::text FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
        WHERE nspname = current_schema() AND relkind IN ('r', 'p')
          AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
        ORDER BY 1
      ) AS tables`.execute(tx);
  return rows[0] as Contents;
}
