import { z } from "zod";
import type { ClickHouseConnection, ConnectConnection } from "@/lib/model/connections";
import { KEY_FORMATS, VALUE_FORMATS, type Encoding } from "@/lib/model/record-format";
import { apiOf, WORDS } from "@/lib/pipelines/clickhouse/writers/connect/client/api";
import { checkTlsFitsUrl, tls } from "./tls-schema";
import { checkCredentials, headerValue, httpUrl, refuse, secret, section, text } from "./values";

const CLOUD_HOSTS = { "api.confluent.cloud": "confluent", "api.aiven.io": "aiven" } as const;

export const connectConnection = section('workers: { kind: connect, url: "http://127.0.0.1:8083" }', {
  kind: z.literal("connect"),
  url: httpUrl('url: "http://127.0.0.1:8083"'),
  api: z.enum(["connect", "confluent", "aiven"], "This must be connect, confluent or aiven: api: confluent").optional(),
  username: text("username: rowtrace").optional(),
  password: secret.optional(),
  token: headerValue('token: "${CONNECT_TOKEN}"')
    .regex(/^\S*$/, "This must be the token alone, without a word such as Bearer before it.")
    .optional(),
  tls,
})
  .superRefine(checkTlsFitsUrl)
  .superRefine(({ url, api, username, token }, ctx) => {
    if (token !== undefined && username !== undefined) {
      refuse(ctx, "token", "Give a token, or a username and a password, but not both.");
    }
    if (!URL.canParse(url)) return;
    const cloud = Object.entries(CLOUD_HOSTS).find(([host]) => host === new URL(url).hostname)?.[1];
    if (cloud && (apiOf({ url }) !== cloud || !url.startsWith("https:"))) {
      refuse(ctx, "url", `For ${WORDS[cloud].name} this must be ${WORDS[cloud].address}`);
    } else if (apiOf({ url, api }) === "aiven" && token === undefined) {
      refuse(ctx, "token", 'This is missing. Aiven\'s API takes no password. Add token: "${AIVEN_TOKEN}"');
    }
  });

export function buildConnectConnection(entry: z.output<typeof connectConnection>): ConnectConnection {
  const { url, username = null, password = null, api, token, tls } = entry;
  return { url, username, password, ...(api && { api }), ...(token && { token }), ...(tls && { tls }) };
}

/** What `cluster` says where the server at the address is to be read alone. */
export const NO_CLUSTER = "none";

const NAME = String.raw`(?:\x60([^\x60]+)\x60|"([^"]+)"|([^\x60".\s]+))`;
const TABLE = new RegExp(String.raw`^${NAME}\.${NAME}$`);

function archive(example: string) {
  return text(example)
    .transform((typed, ctx) => {
      const [database, table] = (TABLE.exec(typed)?.slice(1) ?? []).filter(Boolean);
      if (database !== undefined && table !== undefined) return { database, table };
      ctx.addIssue(`This must be a database and a table, with backquotes round a name that has a dot: ${example}`);
      return z.NEVER;
    })
    .optional();
}

export const clickhouseConnection = section('warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123" }', {
  kind: z.literal("clickhouse"),
  url: httpUrl('url: "http://127.0.0.1:8123"'),
  username: text("username: rowtrace").default("default"),
  password: secret.default(""),
  cluster: text("cluster: default").optional(),
  logs: section("logs: { query: archive.query_log, part: archive.part_log }", {
    query: archive("query: archive.query_log"),
    part: archive("part: archive.part_log"),
    views: archive("views: archive.query_views_log"),
    async: archive("async: archive.asynchronous_insert_log"),
  }).optional(),
  tls,
}).superRefine(checkTlsFitsUrl);

export function buildClickHouseConnection(entry: z.output<typeof clickhouseConnection>): ClickHouseConnection {
  const { url, username, password, cluster = null, logs, tls } = entry;
  const nodes = cluster === NO_CLUSTER ? { cluster: null, oneNode: true as const } : { cluster };
  return { url, username, password, ...nodes, ...(logs && { logs }), ...(tls && { tls }) };
}

export const registryConnection = section('schemas: { kind: schema-registry, url: "http://127.0.0.1:8081" }', {
  kind: z.literal("schema-registry"),
  url: httpUrl('url: "http://127.0.0.1:8081"'),
  username: text("username: rowtrace").optional(),
  password: secret.optional(),
  token: text('token: "${REGISTRY_TOKEN}"')
    .regex(/^[\x21-\x7e]*$/, "A token has no spaces or line breaks. Give the token alone, without the word Bearer.")
    .optional(),
  tls,
})
  .superRefine(checkTlsFitsUrl)
  .superRefine(
    checkCredentials("token", "Sign in with a token, or with a username and password. Remove one of the two."),
  );

const oneOf = (key: string, values: readonly string[]): string =>
  `This must be one of ${values.join(", ")}: ${key}: avro`;

/** The keys of a pipeline's `kafka` that say how its records are read. */
export const encodingKeys = {
  registry: text("registry: schemas").optional(),
  format: z.enum(VALUE_FORMATS, oneOf("format", VALUE_FORMATS)).optional(),
  keyFormat: z.enum(KEY_FORMATS, oneOf("keyFormat", KEY_FORMATS)).optional(),
};
type EncodingEntry = z.output<z.ZodObject<typeof encodingKeys>>;

export function checkEncoding({ registry, format, keyFormat }: EncodingEntry, ctx: z.RefinementCtx): void {
  const needy = [format, keyFormat].find((named) => named === "avro" || named === "protobuf");
  if (needy === undefined || registry !== undefined) return;
  const message = `This is missing. Records in ${needy} cannot be read without their schemas. Add a connection of the kind schema-registry, and name it here: registry: schemas`;
  refuse(ctx, "registry", message);
}

/** Nothing where the pipeline leaves it all to be recognised. */
export function buildEncoding(
  { registry, format, keyFormat }: EncodingEntry,
  connection: (name: string) => z.output<typeof registryConnection>,
): { encoding?: Encoding } {
  if ((registry ?? format ?? keyFormat) === undefined) return {};
  const formats = { value: format ?? "auto", key: keyFormat ?? "auto" } as const;
  if (registry === undefined) return { encoding: { registry: null, ...formats } };
  const { url, username = null, password = null, token = null, tls: settings } = connection(registry);
  return { encoding: { registry: { url, username, password, token, ...(settings && { tls: settings }) }, ...formats } };
}
