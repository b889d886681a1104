import { expect, test } from "vitest";
import { kafkaTableOf } from "../writers/kafka-engine/settings";
import { mentionsIn, parseView, split } from "./view-query";

const SOURCE = { database: "shop", table: "raw" };

test("a separator inside brackets, a string or a quoted name does not split", () => {
  expect(split("f(a, b), 'x, \\' y', `c, d`, [1, 2]", ",")).toEqual(["f(a, b)", "'x, \\' y'", "`c, d`", "[1, 2]"]);
});

test("a view's conditions are taken apart, and words in its strings are no clauses", () => {
  const selects = parseView("SELECT id FROM shop.raw WHERE (kind != ' GROUP BY ') AND (id > 0)", SOURCE);
  expect(selects).toMatchObject([{ items: ["id"], conditions: ["kind != ' GROUP BY '", "id > 0"], groupBy: null }]);
});

test.each([
  "SELECT id FROM shop.raw LIMIT 10",
  "SELECT id FROM shop.raw UNION ALL SELECT id FROM shop.raw",
  "SELECT id, row_number() OVER (ORDER BY id) AS n FROM shop.raw",
  "SELECT id FROM shop.raw WHERE id IN (SELECT id FROM url('[HIDDEN]'))",
])("%s is not run record by record", (query) => {
  expect(parseView(query, SOURCE)).toEqual(expect.any(String));
});

test.each(["a JOIN url('http://127.0.0.1/') USING (id)", "id IN (SELECT * FROM s3('x'))", "id IN remote('x', a.b)"])(
  "the table function in %s is seen",
  (text) => {
    const { readsFunction, calls } = mentionsIn(text);
    expect(readsFunction || calls.includes("remote")).toBe(true);
  },
);

test.each([
  ["Kafka('b:9092', 'a, b', 'g', 'Avro')", { topics: ["a", "b"], group: "g", format: "Avro" }],
  [
    "Kafka SETTINGS kafka_group_name = '{database}.x', kafka_skip_broken_messages = 5",
    { group: "shop.x", skipsBroken: true },
  ],
  ["Kafka(named, kafka_topic_list = 't')", { topics: ["t"], group: null, errorMode: "default" }],
])("a Kafka table's settings are read from %s", (engineFull, settings) => {
  expect(kafkaTableOf({ ...SOURCE, engineFull })).toMatchObject(settings);
});
