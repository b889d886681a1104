import type { HttpApi, TlsSettings } from "./connections";

/** What a run needs to know of an index that canal-adapter writes. It holds no credential. */
export interface IndexTarget {
  name: string;
  /** Null where the topic is taken to carry only one. */
  database: string | null;
  table: string | null;
  /** The document field of each column that has neither the column's name nor its camelCase. */
  fields: Record<string, string>;
  /** Columns that the adapter does not copy. */
  ignored: string[];
  /** A null destination is the topic's name. */
  adapter: { url: string; destination: string | null } | null;
}

export interface IndexConnection extends HttpApi {
  apiKey: string | null;
}

export interface SearchIndex {
  connection: IndexConnection;
  target: IndexTarget;
  /** Apart from the target, since it can hold a private key. */
  adapterTls?: TlsSettings;
}
