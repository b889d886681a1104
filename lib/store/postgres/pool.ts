import type { PostgresPool, PostgresPoolClient } from "kysely";
import pg, { type PoolClient } from "pg";
import { PostgresClient, postgresOptions } from "@/lib/core/net/postgres-client";
import type { StoreAddress } from "@/lib/model/connections";
import { isStoreError } from "../errors";
import { explainFailure } from "./failures";

// The dashboard loads pg unbundled, through a CommonJS file in which Node finds no named exports.
const { Pool, TypeOverrides, types } = pg;

const MAX_CONNECTIONS = 10;
const CONNECT_TIMEOUT_MS = 15_000;
const QUERY_TIMEOUT_MS = 120_000;

// PostgreSQL refuses the NUL character in text, and a pasted note or a quoted record can hold one. So it is stored as
// two noncharacters, which Unicode sets aside for a program's own use. The first is doubled where it stands for itself.
const MARK = "\uFFFF";
const NUL = `${MARK}\uFFFE`;

export const escapeText = (text: string): string => text.replaceAll(MARK, MARK + MARK).replaceAll("\0", NUL);

export const unescapeText = (stored: string): string =>
  stored.replace(/\uFFFF[\uFFFE\uFFFF]/g, (pair) => (pair === NUL ? "\0" : MARK));

/** Its connections give the values that SQLite would, and failures that name their fix. */
export function createPool(address: StoreAddress): PostgresPool {
  const parsers = new TypeOverrides();
  parsers.setTypeParser(types.builtins.TEXT, unescapeText);
  // Counts, sums and row numbers. Offsets, which can pass 2^53, are stored as text.
  parsers.setTypeParser(types.builtins.INT8, Number);
  parsers.setTypeParser(types.builtins.NUMERIC, Number);
  const pool = new Pool({
    Client: PostgresClient,
    ...postgresOptions(address),
    types: parsers,
    max: MAX_CONNECTIONS,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    query_timeout: QUERY_TIMEOUT_MS,
    keepAlive: true,
    keepAliveInitialDelayMillis: 10_000,
  });
  // Unheard, a lost connection would end the process. The pool drops one that is idle, and one in use fails its query.
  pool.on("error", () => undefined);
  pool.on("connect", (client) => client.on("error", () => undefined));
  return {
    connect: () =>
      pool.connect().then(
        (client) => lend(client, address),
        (error: unknown) => {
          throw explainFailure(error, address);
        },
      ),
    end: () => pool.end(),
  };
}

function lend(client: PoolClient, address: StoreAddress): PostgresPoolClient {
  let broken: Error | undefined;
  const query = async (text: string, parameters: readonly unknown[]) => {
    // A ROLLBACK would only wait behind the query that hangs. Closing the connection does the same.
    if (broken) throw broken;
    try {
      return await client.query(
        text,
        parameters.map((value) => (typeof value === "string" ? escapeText(value) : value)),
      );
    } catch (error) {
      const explained = explainFailure(error, address);
      if (isStoreError(explained) && !explained.collided) broken = explained;
      throw explained;
    }
  };
  return {
    // The other form of `query` is for cursors, which the store does not use.
    query: query as unknown as PostgresPoolClient["query"],
    release: (discard) => {
      client.release(broken ?? discard);
    },
  };
}
