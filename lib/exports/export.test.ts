import { parse } from "csv-parse/sync";
import { expect, test } from "vitest";
import { parseIds } from "@/lib/input/ids/parse-ids";
import type { FieldMapping } from "@/lib/model/pipeline";
import { sampleJourney, samplePlan } from "@/lib/store/recovery.fixture";
import { idsCsv, journeysCsv, rangesCsv, toCsv } from "./csv";
import { downloadName } from "./verbs/export-file";

const identityOf = (...names: string[]): FieldMapping[] =>
  names.map((name) => ({ from: "value", field: name, column: name }));

function csvOfIds(ids: (string | null)[], identity: FieldMapping[]): string {
  const records = ids.map((id) => ({ id, partition: 2, offset: "5", bucket: "lost", source: "topic" }) as const);
  return idsCsv(samplePlan({ records }), identity);
}

test.each(["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", " =1", "＝1"])(
  "%j is text to a spreadsheet",
  (value) => {
    expect(parse(toCsv([value], [[value]]), { record_delimiter: "\n" })).toEqual([[`'${value}'`], [`'${value}'`]]);
  },
);

test("a semicolon or a tab does not start a cell", () => {
  expect(toCsv(["id"], [["a;=1"], ["a\t=1"]])).toBe('id\n"a;=1"\n"a\t=1"\n');
});

test("64-bit numbers are written as they are", () => {
  expect(toCsv(["a", "b"], [["18446744073709551615", "-9223372036854775807"]])).toBe(
    "a,b\n18446744073709551615,-9223372036854775807\n",
  );
});

test("ranges have one line each", () => {
  expect(rangesCsv(samplePlan())).toBe(
    "topic,partition,first_offset,last_offset,records,bucket,source,until\norders,2,5,7,3,lost,topic,2026-12-31T01:00:00.000Z\n",
  );
});

test.each([
  ["order_id", ["18446744073709551615", "-9223372036854775807", "007"]],
  ["id", ["=1+1", "-Vx3_k", "@a1", "+a", "'7", "'a1'", '"a1"', "a,1", "a;1", 'a"1', "tenant|7", "ünï1"]],
  ["kafka_offset", ["1"]],
  ["bucket", ["6F9619FF-8B86-D011-B42D-00C04FC964FF"]],
])("ids in a column named %s are taken back as they were", (column, ids) => {
  const identity = identityOf(column);
  const journeys = ids.map((id) => sampleJourney({ id }));
  for (const csv of [csvOfIds(ids, identity), journeysCsv(journeys, identity)]) {
    expect(parseIds(csv, identity).ids.flat()).toEqual(ids);
  }
});

test("an id of several parts gets a column for each", () => {
  const identity = identityOf("shop", "number");
  expect(parseIds(csvOfIds(['["a,b","1"]', '["c","2"]'], identity), identity).ids).toEqual([
    ["a,b", "1"],
    ["c", "2"],
  ]);
});

test("an id that is no list of parts is refused on the way back, not guessed", () => {
  const identity = identityOf("shop", "number");
  expect(() => parseIds(csvOfIds(["Smith, Jones, 2"], identity), identity)).toThrow("Line 2");
});

test("a record with no id is left out of the ids", () => {
  expect(parseIds(csvOfIds(["1", null, "3"], identityOf("id")), identityOf("id")).ids).toEqual([["1"], ["3"]]);
});

test("a download's name has nothing that a header or a file system would act on", () => {
  expect(downloadName({ id: "run1", pipeline: '../a"b\r\n 订单' }, "ids.csv")).toBe("rowtrace-_a_b_-run1-ids.csv");
});
