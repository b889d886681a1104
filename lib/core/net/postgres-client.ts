import type { Duplex } from "node:stream";
import { checkServerIdentity } from "node:tls";
import pg, { type ClientConfig } from "pg";
import type { SqlConnection } from "@/lib/model/connections";
import { tlsOptions } from "./tls";

interface Listening {
  attachListeners: (stream: Duplex) => void;
}

function failOnUnreadableData(stream: Duplex): void {
  const emit = stream.emit.bind(stream);
  stream.emit = (event: string | symbol, ...args: unknown[]): boolean => {
    try {
      return emit(event, ...args);
    } catch (error) {
      if (event !== "data") throw error;
      stream.destroy(new Error("The answer is not PostgreSQL's", { cause: error }));
      return true;
    }
  };
}

/** pg parses in the socket's listener, where a message that it cannot read would end the process. Here it ends the connection. */
export class PostgresClient extends pg.Client {
  constructor(config?: ClientConfig) {
    super(config);
    const connection = this.connection as unknown as Listening;
    const attach = connection.attachListeners.bind(connection);
    // With TLS, this is given another stream than the connection began with.
    connection.attachListeners = (stream) => {
      failOnUnreadableData(stream);
      attach(stream);
    };
  }
}

export function postgresOptions({ host, port, database, username, password, tls }: SqlConnection): ClientConfig {
  // The driver puts the host in place of any other `servername`.
  const checkName: typeof checkServerIdentity = (_, cert) => checkServerIdentity(tls?.servername ?? host, cert);
  return {
    host,
    port,
    database,
    user: username,
    // Given an empty string, the driver would send PGPASSWORD or a line of ~/.pgpass instead.
    password: () => password,
    ssl: tls ? { ...tlsOptions(tls), host, checkServerIdentity: checkName } : false,
    application_name: "rowtrace",
  };
}
