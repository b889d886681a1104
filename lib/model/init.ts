/** Where a secret is kept. The config gets only this, never the secret. */
export type SecretPlace = { env: string } | { file: string };

export const SYSTEMS = ["kafka", "connect", "clickhouse", "registry"] as const;
export type System = (typeof SYSTEMS)[number];

/** How to reach one system. Paths are absolute. */
export interface Access {
  /** Brokers with commas between, or a URL. */
  address: string;
  /** Present where the connection is encrypted. */
  tls?: { ca?: string; cert?: string; key?: string; passphrase?: SecretPlace; servername?: string };
  username?: string;
  password?: SecretPlace;
  token?: SecretPlace;
}

export interface InitRequest {
  kafka: Access & {
    mechanism?: string;
    region?: string;
    tokenUrl?: string;
    clientId?: string;
    clientSecret?: SecretPlace;
  };
  connect?: Access & { api?: string };
  clickhouse: Access & { cluster?: string };
  registry?: Access;
  /** Only these connectors, and these even where they seem to write elsewhere. Empty for all ClickHouse sinks and Kafka tables. */
  connectors: string[];
  /** Where the config will be. */
  file: string;
  /** The address of the JSON Schema, for editors. */
  schema: string;
}

export interface Unreachable {
  system: System;
  cause: string;
  fix: string;
}
