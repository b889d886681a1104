import net from "node:net";
import { createConnection, type FieldPacket } from "mysql2";
import { Temporal } from "temporal-polyfill";
import { pemFiles, tlsOptions } from "@/lib/core/net/tls";
import type { SqlConnection } from "@/lib/model/pipeline";
import type { Window } from "@/lib/model/time";
import type { Refusal, SqlColumn, SqlDriver, SqlRow, SqlSession } from "./sql-driver";

const FLOAT = 4;
const DOUBLE = 5;

const ERROR_NUMBERS: [Refusal, number[]][] = [
  ["sign-in", [1045, 1130, 1698, 3159]],
  ["database", [1044, 1049]],
  ["privilege", [1142, 1143, 1227, 1370]],
  ["write", [1792]],
  ["stopped", [1317, 1969, 3024]],
  ["zone", [1298]],
];

function connect({ host, port, database, username, password, tls }: SqlConnection): SqlSession {
  // The driver only half-closes a socket of its own, which a server that hangs would keep open.
  const socket = net.connect({ host, port, noDelay: true });
  // For an IP address the driver gives TLS no name, and Node then takes this one, or else checks for "localhost".
  Object.assign(socket, { _host: host });
  // Given a socket, the driver uses `host` only as the name to expect.
  const client = createConnection({
    stream: socket,
    host: tls?.servername ?? host,
    database,
    user: username,
    password,
    ssl: tls ? { ...tlsOptions(tls), verifyIdentity: true } : undefined,
    connectTimeout: 0,
    multipleStatements: false,
    flags: ["-LOCAL_FILES"],
    rowsAsArray: true,
    typeCast: (field) => field.string("utf8"),
  });
  // The driver reports a broken connection here, not to the statement under way.
  const broken = new Promise<never>((_resolve, reject) => {
    client.on("error", reject);
    socket.on("close", () => {
      reject(new Error("The connection was closed"));
    });
  });
  const connected = new Promise((resolve) => client.once("connect", resolve));
  return {
    opened: Promise.race([connected, broken]),
    run: (sql, onRow) => {
      const finished = new Promise<SqlColumn[]>((resolve, reject) => {
        let columns: SqlColumn[] = [];
        client
          .query(sql)
          .on("fields", (fields: FieldPacket[] | undefined) => {
            columns = (fields ?? []).map(({ name, columnType }) => ({
              name,
              unfit: columnType === FLOAT || columnType === DOUBLE ? "floating-point" : null,
            }));
          })
          .on("result", (row: unknown) => {
            if (Array.isArray(row)) onRow?.(row as SqlRow);
          })
          .on("error", reject)
          .on("end", () => {
            resolve(columns);
          });
      });
      return Promise.race([finished, broken]);
    },
    close: () => {
      // Without a goodbye the server logs an aborted connection.
      client.end(() => undefined);
      setImmediate(() => socket.destroy());
    },
  };
}

function inZone(instant: string, timezone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.from(instant).toZonedDateTimeISO(timezone);
}

/** A server knows zones by name only if its tables of them were loaded, so an offset is used wherever one will do. */
function sessionZone({ from, to }: Window, timezone: string): string {
  const { offset } = inZone(from, timezone);
  return offset === inZone(to, timezone).offset ? offset : timezone;
}

export const mysql: SqlDriver = {
  name: "MySQL",
  connect,
  client: ({ host, port, database, username, password, tls }) => [
    ...["mysql", "--batch", "--protocol=tcp", "-h", host, "-P", String(port), "-u", username, "-D", database],
    ...(password === "" ? [] : ["-p"]),
    ...(tls ? ["--loose-ssl-mode=VERIFY_IDENTITY", "--loose-ssl-verify-server-cert"] : []),
    ...Object.entries(pemFiles(tls)).map(([part, file]) => `--ssl-${part}=${file}`),
  ],
  begin: ({ timezone }, window) => [
    `SET time_zone = '${sessionZone(window, timezone)}'`,
    "START TRANSACTION READ ONLY",
  ],
  // MariaDB reads the first comment and MySQL the second.
  select: (limitMs) =>
    `/*M! SET STATEMENT max_statement_time = ${limitMs / 1000} FOR */ SELECT /*+ MAX_EXECUTION_TIME(${limitMs}) */`,
  // A DATETIME is compared as it stands and a TIMESTAMP in the session's zone, so that zone's wall clock suits both.
  literal: (instant, timezone) =>
    `TIMESTAMP '${inZone(instant, timezone).toPlainDateTime().toString().replace("T", " ")}'`,
  sessionId: "SELECT CONNECTION_ID()",
  stop: (id) => `KILL QUERY ${id}`,
  refusalOf: (error) => {
    const { errno = 0, sqlState } = error as { errno?: number; sqlState?: string };
    if (sqlState === undefined) return null;
    const known = ERROR_NUMBERS.find(([, numbers]) => numbers.includes(errno))?.[0];
    return known ?? (/^(2[123]|42)/.test(sqlState) ? "query" : "other");
  },
};
