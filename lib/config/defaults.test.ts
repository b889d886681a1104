import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { newRoom } from "@/lib/service/context.fixture";
import { reload } from "@/lib/setup/verbs/reload";
import { parseConfig } from "./load";

const BASE = `connections:
  events: { kind: kafka, brokers: ["127.0.0.1:1"] }
  workers: { kind: connect, url: "http://127.0.0.1:1" }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:1" }
defaults:
  timezone: Asia/Tokyo
  kafka: { connection: events }
  consumer: { connection: workers }
  sink: { connection: warehouse, database: shop }
  identity: { field: id, column: id }
  masked: [email]
`;
const ORDERS = `${BASE}pipelines:\n  orders: { consumer: { connector: orders-sink } }\n`;
const parse = (text: string) => parseConfig(text, "rowtrace.yaml", {});

test("a pipeline adds to the defaults, replaces them or declines them, but unmasks nothing", () => {
  const { pipelines } = parse(`${ORDERS}  clicks:
    timezone: UTC
    kafka: { topic: clicks }
    consumer: { group: loader }
    sink: { table: clicks }
    identity: none
    masked: phone
`);

  expect(pipelines.get("orders")).toMatchObject({
    timezone: "Asia/Tokyo",
    consumer: { connect: { connector: "orders-sink" } },
    identity: [{ column: "id" }],
  });
  expect(pipelines.get("clicks")).toMatchObject({
    timezone: "UTC",
    consumer: { connect: null, group: "loader" },
    sink: { database: "shop", table: "clicks" },
    identity: null,
    masked: [{ field: "phone" }, { field: "email" }],
  });
});

test("a mistake in a default is told once, on its own line", () => {
  const text = `${ORDERS}  refunds: { consumer: { connector: refunds-sink } }\n`.replace("Asia/Tokyo", "Asia/Tokio");
  expect(() => parse(text)).toThrow(/^rowtrace\.yaml\D+6\b[^\n]*defaults\.timezone[^\n]*$/);
});

test.for([
  ["a mistake", ORDERS.replace("connector:", "conector:"), /conector/],
  [
    "another store",
    `${ORDERS}store: { url: "postgres://rowtrace@127.0.0.1:1/rowtrace" }\n`,
    /store: This change takes a restart/,
  ],
] as const)("a changed config with %s is refused, until it is mended", async ([, text, cause]) => {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rowtrace-config-"));
  onTestFinished(() => {
    fs.rmSync(folder, { recursive: true });
  });
  const [ctx, file] = [await newRoom(), path.join(folder, "rowtrace.yaml")];
  const before = ctx.config;

  fs.writeFileSync(file, text);
  expect([await reload(ctx, file), ctx.refusedConfig]).toEqual([false, expect.stringMatching(cause)]);
  expect(ctx.config).toBe(before);

  fs.writeFileSync(file, ORDERS);
  expect([await reload(ctx, file), ctx.refusedConfig, [...ctx.config.pipelines.keys()]]).toEqual([
    true,
    undefined,
    ["orders"],
  ]);
});
