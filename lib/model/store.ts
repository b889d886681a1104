import type { TlsSettings } from "./connections";

/** The PostgreSQL database that several servers keep their one state in. */
export interface StoreAddress {
  host: string;
  port: number;
  database: string;
  username: string;
  password: string;
  tls: TlsSettings | null;
  /** The setting that gave it, for messages: `store.url` or `ROWTRACE_STORE_URL`. */
  setting: string;
}
