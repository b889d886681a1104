import { z } from "zod";
import type { UpstreamSource } from "@/lib/model/pipeline";
import { splitStatement, unusedBounds } from "@/lib/upstream/client/placeholders";
import type { KeyPath, Mistake } from "./mistake";
import { checkTlsFitsUrl, tls } from "./tls-schema";
import { count, expecting, fieldPath, headerValue, httpUrl, secret, section, text, timezone } from "./values";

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

const COUNT_QUERY = 'count: "SELECT count(*) FROM orders WHERE created_at >= :from AND created_at < :to"';

export const upstream = section(`upstream: { connection: shop, ${COUNT_QUERY} }`, {
  connection: text("connection: shop"),
  count: text(COUNT_QUERY).optional(),
  ids: text('ids: "SELECT id FROM orders WHERE created_at >= :from AND created_at < :to"').optional(),
  timezone: timezone.optional(),
  field: fieldPath("field: data.ids").optional(),
  idColumn: text("idColumn: order_id").optional(),
});

type Kind = UpstreamSource["kind"];

export const UPSTREAM_KINDS: Kind[] = ["postgres", "mysql", "http"];

const PATH = '"/orders?since=:from&until=:to"';
const SECRET_PARAMETER = /[?&]([\w-]*(token|secret|password|api[_-]?key|access[_-]?key)|key|auth)=/i;

/** The rules for a pipeline's `upstream`. `kind` is its connection's, where that is known and fits. */
export function checkUpstream(
  path: KeyPath,
  upstream: Partial<Record<string, unknown>>,
  kind: Kind | undefined,
  hasIdentity: boolean,
): Mistake[] {
  const at = (key: string, text: string): Mistake => ({ path: [...path, key], text });
  const [gives, another] = (["count", "ids"] as const).filter((key) => Object.hasOwn(upstream, key));
  if (gives === undefined) {
    return [{ path, text: `This needs count or ids. Add ${kind === "http" ? `count: ${PATH}` : COUNT_QUERY}` }];
  }
  if (another !== undefined) return [at("count", "Give count or ids, not both. The ids are counted.")];

  const mistakes: Mistake[] = [];
  if (gives === "ids" && !hasIdentity) {
    mistakes.push(at("ids", "Ids need an identity to be matched by. Add identity: { field: id }, or use count."));
  }
  if (kind === undefined) return mistakes;
  const template = upstream[gives];
  const problem = typeof template === "string" && template.trim() !== "" ? problemWith(template.trim(), kind) : null;
  if (problem) mistakes.push(at(gives, problem));
  const idle = Object.entries(idleKeys(kind, gives)).filter(([key]) => upstream[key] !== undefined);
  return [...mistakes, ...idle.map(([key, why]) => at(key, `${why} Remove it.`))];
}

function idleKeys(kind: Kind, gives: UpstreamSource["gives"]): Record<string, string> {
  const httpOnly = "This is only for an http connection. A query selects its own columns.";
  if (kind !== "http") return { field: httpOnly, idColumn: httpOnly };
  const timezone = "This is only for a database. An endpoint gets the window in UTC.";
  return gives === "ids" ? { timezone } : { timezone, idColumn: "This is only for ids." };
}

function problemWith(template: string, kind: Kind): string | null {
  if (kind === "http") {
    if (!/^[/?][^\s#]*$/.test(template)) return `This must be a path that starts with /, with no spaces or #: ${PATH}`;
    if (SECRET_PARAMETER.test(template)) {
      return "This path has credentials in it, and is shown in the evidence. Use the connection's token or headers.";
    }
  } else if (splitStatement(template, kind).rest !== "") {
    return "This holds more than one statement. Keep only the SELECT.";
  }
  const unused = unusedBounds(template, kind).map((bound) => `:${bound}`);
  if (unused.length === 0) return null;
  const fix = kind === "http" ? `: ${PATH}` : ", outside quotes: WHERE created_at >= :from AND created_at < :to";
  return `This does not use ${unused.join(" or ")}, so it would answer for another window. Use both${fix}`;
}
