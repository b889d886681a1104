import { z } from "zod";
import { checkTlsFitsUrl, tls } from "./tls-schema";
import { count, expecting, headerValue, httpUrl, secret, section, text, timezone } from "./values";

const SQL_CONNECTION = "shop: { kind: postgres, host: 127.0.0.1, database: shop, username: rowtrace }";
const HEADERS = 'headers: { X-Api-Key: "${API_KEY}" }';

function sqlConnection<Kind extends string>(kind: Kind, defaultPort: number) {
  return section(SQL_CONNECTION, {
    kind: z.literal(kind),
    host: text("host: 127.0.0.1").regex(
      /^([\w.-]*|[\da-f]*:[\da-f]*:[\da-f:.]*)$/i,
      "This must be a host's name or address alone. The port and the credentials have keys of their own.",
    ),
    port: count(`port: ${defaultPort}`)
      .refine((port) => port >= 1 && port <= 65_535, `This must be from 1 to 65535: port: ${defaultPort}`)
      .default(defaultPort),
    database: text("database: shop"),
    username: text("username: rowtrace"),
    password: secret.default(""),
    tls,
  });
}

export const postgresConnection = sqlConnection("postgres", 5432);
export const mysqlConnection = sqlConnection("mysql", 3306);

export const httpConnection = section('api: { kind: http, url: "http://127.0.0.1:8080" }', {
  kind: z.literal("http"),
  url: httpUrl('url: "http://127.0.0.1:8080"', "token or headers"),
  token: headerValue('token: "${API_TOKEN}"').optional(),
  headers: z
    .record(z.string().regex(/^[\w-]+$/), headerValue(HEADERS), {
      error: (issue) =>
        issue.code === "invalid_key"
          ? "A header's name takes letters, digits and dashes."
          : expecting("a set of headers", HEADERS)(issue),
    })
    .default({}),
  tls,
}).superRefine(checkTlsFitsUrl);

export const COUNT_QUERY = 'count: "SELECT count(*) FROM orders WHERE created_at >= :from AND created_at < :to"';

export const upstream = section(`upstream: { connection: shop, ${COUNT_QUERY} }`, {
  connection: text("connection: shop"),
  count: text(COUNT_QUERY).optional(),
  ids: text('ids: "SELECT id FROM orders WHERE created_at >= :from AND created_at < :to"').optional(),
  timezone: timezone.optional(),
  field: text("field: data.ids")
    .regex(/^([^.]+(\.[^.]+)*)?$/, "This must be a name or a dotted path: field: data.ids")
    .optional(),
  idColumn: text("idColumn: order_id").optional(),
});
