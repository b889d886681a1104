export interface KafkaConnection {
  brokers: string[];
}

export interface ConnectConnection {
  url: string;
  username: string | null;
  password: string | null;
}

export interface ClickHouseConnection {
  url: string;
  username: string;
  password: string;
  cluster: string | null;
}

export interface SqlConnection {
  host: string;
  port: number;
  database: string;
  username: string;
  password: string;
  /** The server's certificate and name are always verified. */
  tls: boolean;
}

export interface HttpConnection {
  url: string;
  /** Sent as a bearer token. */
  token: string | null;
  /** Every value but that of Accept is treated as a secret. */
  headers: Record<string, string>;
}
