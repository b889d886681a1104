import fs from "node:fs";
import { expect, test } from "vitest";
import { parseConfig } from "./load";

const ENV = { SHOP_PASSWORD: "hunter2", API_TOKEN: "hunter2" };
const QUERY = "SELECT id FROM orders WHERE at >= :from AND at < :to";
const PATH = "/orders?since=:from&until=:to";
const SQL = `{ connection: shop, ids: "${QUERY}" }`;
const BASE = `connections:
  events: { kind: kafka, brokers: ["127.0.0.1:9092"] }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123" }
  shop: { kind: postgres, host: 127.0.0.1, database: shop, username: rowtrace, password: "\${SHOP_PASSWORD}" }
  api: { kind: http, url: "http://127.0.0.1:8080/", token: "\${API_TOKEN}" }
pipelines:
  orders:
    upstream: ${SQL}
    kafka: { connection: events, topic: orders }
    consumer: { group: loader }
    sink: { connection: warehouse, database: shop, table: orders }
    identity: { field: id }
`;

const edited = (from: string, to: string) => BASE.replace(from, () => to);
const upstreamIn = (text: string) => parseConfig(text, "rowtrace.yaml", ENV).pipelines.get("orders")?.upstream;

test("a query gets its connection, its defaults and the pipeline's time limit", () => {
  expect(upstreamIn(`${BASE}    limits: { callTimeout: 5s }`)).toEqual({
    kind: "postgres",
    gives: "ids",
    connection: {
      kind: "postgres",
      host: "127.0.0.1",
      port: 5432,
      database: "shop",
      username: "rowtrace",
      password: "hunter2",
    },
    query: QUERY,
    timezone: "UTC",
    timeoutMs: 5000,
  });
  expect(upstreamIn(edited("postgres", "mysql, tls: true"))?.connection).toMatchObject({
    port: 3306,
    tls: { ca: null },
  });
});

test("an endpoint gets its connection", () => {
  expect(upstreamIn(edited(SQL, `{ connection: api, count: "${PATH}", field: meta.total }`))).toEqual({
    kind: "http",
    gives: "count",
    connection: { kind: "http", url: "http://127.0.0.1:8080", token: "hunter2", headers: {} },
    path: PATH,
    field: "meta.total",
    idColumn: null,
  });
});

test("the manual's example loads", () => {
  const example =
    /## Upstream sources\n.*?```yaml\n(.*?)```/s.exec(fs.readFileSync("docs/configuration.md", "utf8"))?.[1] ?? "";
  const pipelines = [...parseConfig(example, "rowtrace.yaml", ENV).pipelines.values()];
  expect(pipelines.map(({ upstream }) => upstream?.kind)).toEqual(["postgres", "http"]);
});

const at = (key: string, text: string) => `8: pipelines.orders.upstream${key}: ${text}`;

test.each([
  ["    identity: { field: id }\n", "", at(".ids", "Ids need an identity")],
  [" AND at < :to", "", at(".ids", "This does not use :to,")],
  [":from AND at < :to", "':from' AND at::to -- :to", at(".ids", "This does not use :from or :to,")],
  [":to", ":to; DELETE FROM orders", at(".ids", "This holds more than one statement")],
  [QUERY, "", at(".ids", "This is empty")],
  ["ids:", "count: a, ids:", at(".count", "Give count or ids, not both")],
  ["ids:", "idz:", at(".idz", 'Unknown key. Did you mean "ids"?')],
  ["ids:", "field: a, ids:", at(".field", "This is only for an http connection")],
  [SQL, "{ connection: shop }", at("", "This needs count or ids")],
  ["connection: shop", "connection: shp", at(".connection", 'No connection has this name. Did you mean "shop"?')],
  ["connection: shop", "connection: events", at(".connection", "This names a kafka connection, where a postgres or")],
  ["connection: shop", "connection: api", at(".ids", "This must be a path that starts with /")],
  [SQL, `{ connection: api, ids: "${PATH}&api_key=hunter2" }`, at(".ids", "This path has credentials in it")],
  [SQL, `{ connection: api, ids: "${PATH}", timezone: UTC }`, at(".timezone", "This is only for a database")],
  ["host: 127.0.0.1", 'host: "postgres://me:hunter2@127.0.0.1"', "4: connections.shop.host: This must be a host's"],
  ["host: 127.0.0.1", 'host: "127.0.0.1:5432"', "4: connections.shop.host: This must be a host's"],
  ["host: 127.0.0.1", "host: 127.0.0.1, port: 0", "4: connections.shop.port: This must be from 1 to 65535"],
  ["127.0.0.1:8080", "me:hunter2@127.0.0.1", "5: connections.api.url: This address has credentials in it"],
  ["token:", "headers: { Authorization: a }, token:", "5: connections.api.token: The headers already hold"],
  ["token:", 'headers: { A: "hunter2\\nb" }, token:', "5: connections.api.headers.A: This goes into a header"],
  ["token:", 'headers: { "a b": c }, token:', "5: connections.api.headers.a b: A header's name"],
])("%j written as %j gets one line, with no secret in it", (from, to, expected) => {
  const load = () => upstreamIn(edited(from, to));
  expect(load).toThrow(`rowtrace.yaml:${expected}`);
  expect(load).not.toThrow(/\n|hunter2/);
});
