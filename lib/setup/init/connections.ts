import type { Access, InitRequest, SecretPlace, System } from "@/lib/model/init";
import { Reference, type Entries } from "./yaml-text";

/** The names of the docs' examples, so that what is copied from there fits. */
export const CONNECTION_NAMES: Record<System, string> = {
  kafka: "events",
  connect: "workers",
  clickhouse: "warehouse",
  registry: "schemas",
};

function referenceTo(place: SecretPlace | undefined): Reference | undefined {
  return place && new Reference("env" in place ? `\${${place.env}}` : `\${file:${place.file}}`);
}

function tlsOf({ tls }: Access): Entries | undefined {
  return tls && Object.values(tls).some(Boolean) ? { ...tls, passphrase: referenceTo(tls.passphrase) } : undefined;
}

function overHttp(kind: string, access: Access): Entries {
  const { address: url, username, password, token } = access;
  return { kind, url, tls: tlsOf(access), username, password: referenceTo(password), token: referenceTo(token) };
}

function kafkaOf(kafka: InitRequest["kafka"]): Entries {
  const { address, tls, mechanism, username, password, token, region, tokenUrl, clientId, clientSecret } = kafka;
  // A token in a file is read anew at each sign-in, so that whatever renews it need not restart Rowtrace.
  const tokens = token && "file" in token ? { tokenFile: token.file } : { token: referenceTo(token) };
  const sasl = {
    ...{ mechanism, username, password: referenceTo(password), ...tokens },
    ...{ region, tokenUrl, clientId, clientSecret: referenceTo(clientSecret) },
  };
  return {
    kind: "kafka",
    brokers: address.split(",").map((broker) => broker.trim()),
    tls: tlsOf(kafka) ?? (tls && true),
    sasl: Object.values(sasl).some(Boolean) ? sasl : undefined,
  };
}

/** The config's `connections`, by system. */
export function connectionsOf({ kafka, connect, clickhouse, registry }: InitRequest): [System, Entries][] {
  const all: [System, Entries][] = [
    ["kafka", kafkaOf(kafka)],
    ["connect", { ...overHttp("connect", connect), api: connect.api }],
    ["clickhouse", { ...overHttp("clickhouse", clickhouse), cluster: clickhouse.cluster }],
  ];
  return registry ? [...all, ["registry", overHttp("schema-registry", registry)]] : all;
}
