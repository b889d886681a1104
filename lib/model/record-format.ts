import type { HttpApi } from "./connections";

export const REGISTRY_FORMATS = ["avro", "protobuf", "json-schema"] as const;
export type RegistryFormat = (typeof REGISTRY_FORMATS)[number];

export const VALUE_FORMATS = ["auto", "json", ...REGISTRY_FORMATS] as const;
export const KEY_FORMATS = [...VALUE_FORMATS, "string", "integer"] as const;

/** What a key or a value turned out to be. `connect-json` has Connect's schema envelope, and `string` is any other text. */
export type RecordFormat = Exclude<(typeof KEY_FORMATS)[number], "auto"> | "connect-json";

export const FORMAT_NAMES: Record<RecordFormat, string> = {
  json: "JSON",
  "connect-json": "JSON with Connect's schema envelope",
  avro: "Avro",
  protobuf: "Protobuf",
  "json-schema": "JSON Schema",
  string: "text",
  integer: "a binary integer",
};

export interface RegistryConnection extends HttpApi {
  /** Sent as a bearer token. */
  token: string | null;
}

/** How a topic's records are to be read. */
export interface Encoding {
  registry: RegistryConnection | null;
  value: (typeof VALUE_FORMATS)[number];
  key: (typeof KEY_FORMATS)[number];
}

export const DEFAULT_ENCODING: Encoding = { registry: null, value: "auto", key: "auto" };

/** Why a key or a value could not be read. It quotes nothing of the record but its schema's id. */
export interface Undecodable {
  /** `damaged` is the record's own fault, so the consumer will have failed on it too. */
  kind: "no-registry" | "registry" | "schema" | "format" | "damaged";
  reason: string;
  remedy: string;
  evidence: string[];
}
