import { expect, test } from "vitest";
import { parseConfig } from "./load";

const maskedBy = (masked: string, identity = "{ field: order.id }") =>
  parseConfig(
    `connections:
  events: { kind: kafka, brokers: ["127.0.0.1:9092"] }
  warehouse: { kind: clickhouse, url: "http://127.0.0.1:8123" }
pipelines:
  orders:
    kafka: { connection: events, topic: orders }
    consumer: { group: loader }
    sink: { connection: warehouse, database: shop, table: orders }
    identity: ${identity}
    eventTime: { field: ts }
    masked: ${masked}
`,
    "rowtrace.yaml",
    {},
  ).pipelines.get("orders")?.masked;

test("masked fields are paths, or sets of keys as in identity", () => {
  expect(maskedBy("[order.email, customer.id, { field: card.number, column: pan }, { key: true }]")).toEqual([
    { from: "value", field: "order.email", column: null },
    { from: "value", field: "customer.id", column: null },
    { from: "value", field: "card.number", column: "pan" },
    { from: "key", field: null, column: null },
  ]);
  expect(maskedBy("email")).toEqual([{ from: "value", field: "email", column: null }]);
});

test.each([
  [
    "[email, order.id]",
    /^rowtrace.yaml:11: pipelines.orders.masked\S*1\S*: This would mask the identity, and a run stores ids/,
  ],
  ["order", /^rowtrace.yaml:11: pipelines.orders.masked: This would mask the identity/],
  ["[{ field: number, column: id }]", /would mask the identity/],
  ["[TS]", /would mask the eventTime, and a run stores event times/],
  ["card..number", /^rowtrace.yaml:11: pipelines.orders.masked: This must be a name or a dotted path/],
  ['["items[].email"]', /goes through every item of a list/],
  ["[$.email]", /A path takes no \$/],
  ["email, phone", /Write several fields as a list/],
  ["[{ column: pan }]", /This needs a field, or key: true/],
  ["[{ feild: email }]", /Did you mean "field"/],
])("masked: %s is refused", (masked, message) => {
  expect(() => maskedBy(masked)).toThrow(message);
});

test("no part of a key that is the identity can be masked", () => {
  expect(() => maskedBy("[{ key: true, field: email }]", "{ key: true, column: id }")).toThrow(
    "would mask the identity",
  );
  expect(() => maskedBy("[{ key: true }]", "{ key: true, field: id }")).toThrow("would mask the identity");
});
