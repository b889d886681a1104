import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import { DEFAULT_ENCODING } from "@/lib/model/record-format";
import { loadConfig, parseConfig } from "./load";
import { ConfigError } from "./mistake";

const ENV = { CH_PASSWORD: "hunter2" };
const BASE = `connections:
  events:    { kind: kafka, brokers: ["127.0.0.1:9092"] }
  workers:   { kind: connect, url: "http://127.0.0.1:8083" }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123", username: rowtrace, password: "\${CH_PASSWORD}", cluster: default }
pipelines:
  orders:
    timezone: UTC
    kafka: { connection: events, topic: orders }
    consumer: { connection: workers, connector: orders-sink }
    sink: { connection: warehouse, database: shop, table: orders }
    identity: { field: id, column: id }
    eventTime: { field: ts, column: ts }
`;
const PASSWORD = '"${CH_PASSWORD}"';
const IDENTITY = "{ field: id, column: id }";

const edited = (from: string, to: string) => BASE.replace(from, () => to);
const orders = (text: string) => parseConfig(text, "rowtrace.yaml", ENV).pipelines.get("orders");

function mistakesIn(text: string): string[] {
  try {
    orders(text);
    return [];
  } catch (error) {
    if (error instanceof ConfigError) return error.message.split("\n");
    throw error;
  }
}

function fileWith(content: string | Buffer): string {
  const directory = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-config-"));
  onTestFinished(() => {
    fs.rmSync(directory, { recursive: true });
  });
  fs.writeFileSync(path.join(directory, "rowtrace.yaml"), content);
  return path.join(directory, "rowtrace.yaml");
}

describe("a good config", () => {
  test("becomes a pipeline with its connections filled in", () => {
    expect(orders(BASE)).toEqual({
      id: "orders",
      timezone: "UTC",
      upstream: null,
      kafka: { connection: { brokers: ["127.0.0.1:9092"] }, topic: "orders" },
      consumer: {
        connect: {
          connection: { kind: "connect", url: "http://127.0.0.1:8083", username: null, password: null },
          connector: "orders-sink",
        },
        group: null,
        dlq: null,
      },
      sink: {
        connection: {
          kind: "clickhouse",
          url: "http://127.0.0.1:8123",
          username: "rowtrace",
          password: "hunter2",
          cluster: "default",
        },
        database: "shop",
        table: "orders",
      },
      identity: [{ from: "value", field: "id", column: "id" }],
      eventTime: { from: "value", field: "ts", column: "ts" },
      encoding: DEFAULT_ENCODING,
      limits: DEFAULT_LIMITS,
    });
  });

  test("the example file and the manual's example load", async () => {
    expect([...(await loadConfig("rowtrace.example.yaml", ENV)).pipelines.keys()]).toEqual(["orders", "payments"]);
    const example = /```yaml\n(.*?)```/s.exec(fs.readFileSync("docs/clickhouse.md", "utf8"))?.[1] ?? "";
    expect(orders(example)?.sink.table).toBe("orders");
  });

  test("takes every form of identity, and limits", () => {
    const parts = "[{ field: order.id }, { key: true, column: k }, { key: true, field: shop }]";
    const pipeline = orders(`${edited(IDENTITY, parts)}    limits: { runTimeout: 1h, maxRecords: "2,000" }`);
    expect(pipeline?.identity).toEqual([
      { from: "value", field: "order.id", column: "id" },
      { from: "key", field: null, column: "k" },
      { from: "key", field: "shop", column: "shop" },
    ]);
    expect(pipeline?.limits).toEqual({ ...DEFAULT_LIMITS, runTimeoutMs: 3_600_000, maxRecords: 2000 });
  });

  test("leaves to the connector what it can discover", () => {
    const pipeline = orders(edited(", topic: orders", "").replace(", database: shop, table: orders", ""));
    expect(pipeline).toMatchObject({ kafka: { topic: null }, sink: { database: null, table: null } });
  });

  test.each([
    ["007", "007"],
    ["1e3", "1e3"],
    ["true", "true"],
    ['" a "', " a "],
    ['""', ""],
    ['"a$${B}"', "a${B}"],
    ['"${UNSET:-x}-${CH_PASSWORD}"', "x-hunter2"],
  ])("reads the password %s as %j", (written, password) => {
    expect(orders(edited(PASSWORD, written))?.sink.connection.password).toBe(password);
  });

  test("merges anchors, with a pipeline's own keys winning", () => {
    const anchor = 'x-shared: &shared { timezone: "${UNSET}", limits: { stalledAfter: 1s } }\n';
    const pipeline = orders(`${anchor}${BASE}    <<: *shared`);
    expect(pipeline).toMatchObject({ timezone: "UTC", limits: { stalledAfterMs: 1000 } });
  });

  test.each(["utf8", "utf16le"] as const)("reads the same in %s with a mark and CRLF", async (encoding) => {
    const file = fileWith(Buffer.from(`\uFEFF${BASE.replaceAll("\n", "\r\n")}`, encoding));
    expect((await loadConfig(file, ENV)).pipelines.get("orders")).toEqual(orders(BASE));
  });
});

describe("a mistake", () => {
  test.each([
    ["topic:", "topci:", '8: pipelines.orders.kafka.topci: Unknown key. Did you mean "topic"?'],
    ["    sink:", "    snik:", '10: pipelines.orders.snik: Unknown key. Did you mean "sink"?'],
    ["timezone:", "colour:", "7: pipelines.orders.colour: Unknown key. The keys here are: timezone, kafka"],
    ["connection: events, ", "", "8: pipelines.orders.kafka.connection: This is missing. Add connection: events"],
    ["table: orders", "table: [a]", "10: pipelines.orders.sink.table: This must be a single value"],
    [
      "connection: events",
      "connection: evnts",
      '8: pipelines.orders.kafka.connection: No connection has this name. Did you mean "events"?',
    ],
    [
      "connection: warehouse",
      "connection: workers",
      "10: pipelines.orders.sink.connection: This names a connect connection",
    ],
    ["http://127.0.0.1:8083", "${URL}", "3: connections.workers.url: The environment variable URL is not set"],
    ["http://127.0.0.1:8083", "localhost:8083", "3: connections.workers.url: This must be an address"],
    ["127.0.0.1:9092", "127.0.0.1", "2: connections.events.brokers[0]: Each broker must be host:port"],
    [PASSWORD, "${CH_PASSWORD}", '4: Inside { } or [ ], a variable needs quotes. Write "${NAME}"'],
    ["cluster: default", "cluster: ", "4: connections.warehouse.cluster: This has no value"],
    ["UTC", "Berlin", "7: pipelines.orders.timezone: This must be UTC or the name of a time zone"],
    ["    timezone", "\ttimezone", "7: This line is indented with a tab"],
    ["timezone: ", "timezone:\u00a0", "7: This line has a no-break space"],
    ["connections:", "```yaml\nconnections:", "1: This is a fence of Markdown"],
    ["    sink:", "   sink:", "10: The indentation is off"],
    ["eventTime:", "identity:", "12: pipelines.orders.identity: This key is already on line 11"],
    [IDENTITY, "id", "11: pipelines.orders.identity: This must be a set of keys"],
    [IDENTITY, "{ key: true }", "11: pipelines.orders.identity: Name the column"],
    [
      IDENTITY,
      "\n      - field: a\n      - feild: b",
      '13: pipelines.orders.identity[1].feild: Unknown key. Did you mean "field"?',
    ],
    [", connector: orders-sink", "", "9: pipelines.orders.consumer.connector: This is missing"],
    ["timezone: UTC", "limits: { callTimeout: 20 }", "7: pipelines.orders.limits.callTimeout: This must be a duration"],
    ["  orders:", "  a/b:", "6: pipelines.a/b: A pipeline's name"],
    ["timezone: UTC", "limits: &a [*a]", "7: This nests or repeats too much"],
  ])("%j written as %j gets one line", (from, to, expected) => {
    expect(mistakesIn(edited(from, to))).toEqual([expect.stringContaining(`rowtrace.yaml:${expected}`)]);
  });

  test("does not hide the others", () => {
    const text = edited("connection: workers, connector: orders-sink", "group: g")
      .replace("kind: connect", "kind: conect")
      .replace("CH_PASSWORD", "UNSET")
      .replace(", table: orders", "");
    expect(mistakesIn(text).map((line) => line.split(": ", 2).join(" "))).toEqual([
      "rowtrace.yaml:3 connections.workers.kind",
      "rowtrace.yaml:4 connections.warehouse.password",
      "rowtrace.yaml:10 pipelines.orders.sink.table",
    ]);
  });

  test.each([
    ...["a,hunter2", "*hunter2", "!hunter2", "&hunter2", "@hunter2", '"\\hunter2"', '"${hunter2"', "[hunter2]"].map(
      (written) => edited(PASSWORD, written),
    ),
    edited(`password: ${PASSWORD}`, "password:hunter2"),
    edited("http://127.0.0.1:8123", "http://me:hunter2@127.0.0.1:8123"),
    edited("http://127.0.0.1:8123", "http://127.0.0.1:8123/?password=hunter2"),
    edited("UTC", PASSWORD),
  ])("never repeats a secret (%#)", (text) => {
    expect(mistakesIn(text)).not.toEqual([]);
    expect(mistakesIn(text).join()).not.toContain("hunter2");
  });

  test("in the file itself is explained", async () => {
    await expect(loadConfig(`${fileWith("")}.missing`, {})).rejects.toThrow("no such file");
    await expect(loadConfig(path.dirname(fileWith("")), {})).rejects.toThrow("folder");
    await expect(loadConfig(fileWith(""), {})).rejects.toThrow("connections and pipelines");
    await expect(loadConfig(fileWith("#".repeat(2 ** 20 + 1)), {})).rejects.toThrow("over 1 MB");
  });

  test("anywhere gives lines that start with the file and a line number", () => {
    const insert = fc.constantFrom("", " ", "\n", "\t", ":", ",", "{", "}", "[", '"', "*", "&", "- ", "#", "? ", "x");
    const property = fc.property(fc.nat(BASE.length), fc.nat(8), insert, (at, cut, text) => {
      const lines = mistakesIn(BASE.slice(0, at) + text + BASE.slice(at + cut));
      expect(lines.filter((line) => !/^rowtrace\.yaml:\d+: \S/.test(line))).toEqual([]);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
