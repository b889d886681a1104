/** Present where a connection is encrypted. The server's certificate and name are always verified. */
export interface TlsSettings {
  /** PEM. Null to trust the authorities that Node does. */
  ca: string | null;
  /** PEM, for a server that asks for a client certificate. */
  client: { cert: string; key: string; passphrase: string | null } | null;
  /** The name to expect in the server's certificate, where it is not the address's. */
  servername: string | null;
  /** Where the PEM texts were read from, for commands to paste. Absent for one that the config holds itself. */
  files: { ca?: string; cert?: string; key?: string };
}

/** Where an OAUTHBEARER token comes from. */
export type TokenSource =
  | { from: "config"; token: string }
  /** Read at each sign-in, so that whatever renews it need not restart Rowtrace. */
  | { from: "file"; file: string }
  | {
      from: "endpoint";
      url: string;
      clientId: string;
      clientSecret: string;
      scope?: string;
      audience?: string;
      tls?: TlsSettings;
    }
  /** With neither keys, a profile nor a role, the credentials are those of AWS's default chain. */
  | {
      from: "aws";
      region: string;
      keys?: { accessKeyId: string; secretAccessKey: string; sessionToken?: string };
      profile?: string;
      roleArn?: string;
    };

export type KafkaSasl =
  | { mechanism: "plain" | "scram-sha-256" | "scram-sha-512"; username: string; password: string }
  | { mechanism: "oauthbearer"; source: TokenSource; extensions: Record<string, string> };

export interface KafkaConnection {
  brokers: string[];
  tls?: TlsSettings;
  sasl?: KafkaSasl;
  /** With TLS or SASL, commands to paste take their credentials from files of this name. It has no ending. */
  clientFile?: string;
  /** For a hosted cluster that shows its disks to nobody. */
  skipsLogDirs?: true;
}

/** A worker's own REST API, Confluent Cloud's for managed connectors, or Aiven's. */
export type ConnectApi = "connect" | "confluent" | "aiven";

/** An HTTP API that may ask for a username and a password. */
export interface HttpApi {
  url: string;
  username: string | null;
  password: string | null;
  tls?: TlsSettings;
}

export interface ConnectConnection extends HttpApi {
  /** Absent where the address's path tells. */
  api?: ConnectApi;
  token?: string;
}

/** query_log, part_log, query_views_log and asynchronous_insert_log. */
export type LogName = "query" | "part" | "views" | "async";

export interface ClickHouseConnection extends HttpApi {
  username: string;
  password: string;
  /** Null for the one that the server is a node of, if any. */
  cluster: string | null;
  /** No cluster is looked for: the server at the address has the whole table. */
  oneNode?: true;
  /** The user's own tables that keep copies of the system logs. */
  logs?: Partial<Record<LogName, { database: string; table: string }>>;
}

export interface SqlConnection {
  host: string;
  port: number;
  database: string;
  username: string;
  password: string;
  tls?: TlsSettings | null;
}

export interface HttpConnection {
  url: string;
  /** Sent as a bearer token. */
  token: string | null;
  /** Every value but that of Accept is treated as a secret. */
  headers: Record<string, string>;
  tls?: TlsSettings;
}

/** The PostgreSQL database that several servers keep their one state in. */
export interface StoreAddress extends SqlConnection {
  /** The setting that gave it, for messages: `store.url` or `ROWTRACE_STORE_URL`. */
  setting: string;
}

/** How a command to paste reaches a cluster. It holds no credential. */
export interface KafkaCluster {
  brokers: string;
  clientFile?: string;
}

export function clusterOf({ brokers, clientFile }: KafkaConnection): KafkaCluster {
  return { brokers: brokers.join(","), ...(clientFile !== undefined && { clientFile }) };
}
