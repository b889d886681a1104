import { expect, test } from "vitest";
import { pipelineIds, topicsReadBy } from "./plan";

const KNOWN = [
  "orders",
  "orders.eu",
  "ordersXeu",
  "my-orders",
  "orders-dlq",
  "A1",
  "__consumer_offsets",
  "_schemas",
  "connect-offsets",
  "A.checkpoints.internal",
];
const read = (pattern: string) => topicsReadBy("sink", { "topics.regex": pattern }, "orders-dlq", KNOWN);

test.each([
  ["orders", ["orders"]],
  ["orders|A1", ["A1", "orders"]],
  [".*", ["A1", "my-orders", "orders", "orders.eu", "ordersXeu"]],
  [String.raw`\Qorders.\Eeu`, ["orders.eu"]],
  [String.raw`\p{Upper}[\p{Digit}_]`, ["A1"]],
  [String.raw`(?i)\AORDERS\z`, ["orders"]],
])("%s matches whole names, as in Java, less dead letters and internal topics", (pattern, topics) => {
  expect(read(pattern).topics).toEqual(topics);
});

test.each(["[a-z&&[^x]]+", "orders.*+", String.raw`\p{IsLatin}+`, String.raw`orders\h`, "("])(
  "%s is refused, not misread",
  (pattern) => {
    expect(read(pattern)).toEqual({ topics: [], notes: [expect.stringContaining("cannot be matched here")] });
  },
);

test("a list is taken as it is written", () => {
  expect(topicsReadBy("sink", { topics: " a, b ,,a" }, null, []).topics).toEqual(["a", "b"]);
});

test("every pipeline gets a name of its own that the config takes", () => {
  const pairs = [
    ["s", "_x"],
    ["s", "x"],
    ["é 1", "t"],
    ["ü 1", "t"],
    ["s", "..."],
  ];
  const ids = pipelineIds(pairs.map(([connector = "", topic = ""]) => ({ connector, topic })));
  expect(ids).toEqual(["x", "x-2", "t.-1", "t.-1-2", "pipeline"]);
});
