import { isIP } from "node:net";
import pg, { type QueryArrayConfig } from "pg";
import { PostgresClient, postgresOptions } from "@/lib/core/net/postgres-client";
import { pemFiles } from "@/lib/core/net/tls";
import type { SqlConnection } from "@/lib/model/pipeline";
import type { Refusal, SqlColumn, SqlDriver, SqlRow, SqlSession } from "./sql-driver";

// The dashboard loads pg unbundled, through a CommonJS file in which Node finds no named exports.
const { DatabaseError, Query } = pg;

const UNFIT_TYPES: Partial<Record<number, SqlColumn["unfit"]>> = {
  17: "binary",
  700: "floating-point",
  701: "floating-point",
};

// By SQLSTATE, or by its class.
const REFUSALS: Partial<Record<string, Refusal>> = {
  "28": "sign-in",
  "3D000": "database",
  "42501": "privilege",
  "25": "write",
  "57014": "stopped",
  "0A": "query",
  "21": "query",
  "22": "query",
  "42": "query",
};

function clientFor({ host, port, database, username, tls }: SqlConnection): string[] {
  const { ca, cert, key } = pemFiles(tls);
  // psql can expect another name only when it is given the server's IP address.
  const name = isIP(host) === 0 ? null : tls?.servername;
  const variables = Object.entries({ PGSSLROOTCERT: ca, PGSSLCERT: cert, PGSSLKEY: key, PGHOSTADDR: name && host })
    .filter(([, value]) => value)
    .map((pair) => pair.join("="));
  return [
    ...(tls ? ["PGSSLMODE=verify-full"] : []),
    // A path may need quotes, and the shell takes no quoted word for an assignment.
    ...(variables.length > 0 ? ["env", ...variables] : []),
    ...["psql", "-X", "-q", "--csv", "-h", name ?? host, "-p", String(port), "-U", username, "-d", database],
  ];
}

function connect(connection: SqlConnection): SqlSession {
  const asText = { getTypeParser: () => (text: string) => text };
  const client = new PostgresClient({ ...postgresOptions(connection), types: asText });
  // The statement under way fails with the same error, and unheard it would end the process.
  client.on("error", () => undefined);
  return {
    opened: client.connect(),
    run: (text, onRow) =>
      new Promise((resolve, reject) => {
        // The extended protocol takes one statement only.
        const config: QueryArrayConfig & { queryMode: string } = { text, rowMode: "array", queryMode: "extended" };
        const query = new Query<SqlRow>(config);
        query.on("row", (row) => onRow?.(row));
        query.on("error", reject);
        query.on("end", ({ fields }) => {
          resolve(fields.map(({ name, dataTypeID }) => ({ name, unfit: UNFIT_TYPES[dataTypeID] ?? null })));
        });
        client.query(query);
      }),
    close: () => {
      void client.end();
      client.connection.stream.destroy();
    },
  };
}

export const postgres: SqlDriver = {
  name: "PostgreSQL",
  connect,
  client: clientFor,
  // LOCAL, so that nothing is left on a connection that a pooler hands on.
  begin: ({ timezone }, _window, limitMs) => [
    "BEGIN READ ONLY",
    `SET LOCAL statement_timeout = ${limitMs}`,
    `SET LOCAL TimeZone = '${timezone}'`,
    "SET LOCAL DateStyle = ISO",
  ],
  select: () => "SELECT",
  // Against a `timestamp` column the server converts by the session's zone, so one literal suits both types.
  literal: (instant) => `TIMESTAMPTZ '${instant}'`,
  sessionId: "SELECT pg_backend_pid()",
  stop: (pid) => `SELECT pg_cancel_backend(${pid})`,
  refusalOf: (error) => {
    // The driver itself gives up on an empty password.
    if (error instanceof Error && error.message.startsWith("SASL:")) return "sign-in";
    if (!(error instanceof DatabaseError)) return null;
    const { code = "" } = error;
    return REFUSALS[code] ?? REFUSALS[code.slice(0, 2)] ?? "other";
  },
};
