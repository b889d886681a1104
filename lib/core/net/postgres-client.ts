import type { Duplex } from "node:stream";
import pg, { type ClientConfig } from "pg";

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
