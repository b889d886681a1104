import fc from "fast-check";
import { describe, expect, test } from "vitest";
import type { FieldMapping } from "@/lib/model/pipeline";
import { InputError } from "../errors";
import { MAX_ID_BYTES, MAX_IDS } from "./limits";
import { parseIds } from "./parse-ids";

const BY_ID: FieldMapping[] = [{ from: "value", field: "order.id", column: "id" }];
const BY_TWO: FieldMapping[] = [{ from: "key", field: null, column: "shop" }, ...BY_ID];
const BIG = "9007199254740993";
const read = (source: string | Uint8Array, idColumn?: string) => parseIds(source, BY_ID, idColumn).ids.flat();

describe("the same two ids", () => {
  test.each([
    `7\n${BIG}`,
    `\n 7 \r\n\r\n${BIG}\r\n7\r\n`,
    `7, ${BIG}`,
    `7 ${BIG}`,
    `- 7\n- ${BIG}`,
    `ids:\n  - "7"\n  - '${BIG}'\n`,
    `* \`7\`\n* \`${BIG}\``,
    `1. 7\n2. ${BIG}`,
    `('7','${BIG}')`,
    `WHERE id IN (\n  7,\n  ${BIG}\n);`,
    `VALUES (7), (${BIG})`,
    `7.0\n${BIG}`,
    `id,sum\n7.00,1.5\n${BIG},2`,
    `[7.0, ${BIG}]`,
    `\`\`\`json\n// sent\n[7, ${BIG}]\n\`\`\``,
    `'7',\n'${BIG}'`,
    `\uFEFFID\r7\r${BIG}`,
    `id\n7\nid\n${BIG}`,
    `Event ID\n7\n${BIG}`,
    `eventId\n7\n${BIG}`,
    `Orders sent, 24 December\nexported\n\nid\n7\n${BIG}`,
    `note,id\n"a, ""b""\nc",7\n,"${BIG}"\n,\n`,
    `Export;;\n;;\nsum;Order ID;note\n1,50;7;5" nail\n2,50;="${BIG}";x`,
    `sep=|\nid|sum\n7|1\n'${BIG}|2`,
    `sum\tid\n1,5\t7\n2\t${BIG}`,
    ` id | sum\n----+----\n  7 | 1\n ${BIG} | 2\n(2 rows)\n`,
    `[7, ${BIG}]`,
    `[["id"], [7], ["${BIG}"]]`,
    `{"ids": ["7", ${BIG}]}`,
    `{\n"meta": [{"name": "id"}],\n"data": [{"id": 7, "n": 1}, {"id": "${BIG}", "n": 1}], "rows": 2}`,
    `{"order": {"id": 7}, "n": 1}\n\n{"order": {"id": ${BIG}}, "n": 2}\n`,
  ])("%j", (text) => {
    expect(read(text)).toEqual(["7", BIG]);
  });

  test("in UTF-16 of either order, which needs its mark", () => {
    const bytes = Buffer.from(`\uFEFFid\r\n7\r\n${BIG}`, "utf16le");
    expect(read(bytes)).toEqual(["7", BIG]);
    expect(read(bytes.swap16())).toEqual(["7", BIG]);
    expect(() => read(bytes.subarray(2))).toThrow("UTF-16 with a byte order mark");
  });

  test("in a column chosen by heading or number", () => {
    expect(read(`id,Ref\n1,7\n2,${BIG}`, "ref")).toEqual(["7", BIG]);
    expect(read(`a,7\nb,${BIG}`, "2")).toEqual(["7", BIG]);
    expect(read(`id,id\n1,7\n2,${BIG}`, "2")).toEqual(["7", BIG]);
    expect(read(`sent\n7\n${BIG}`, "sent")).toEqual(["7", BIG]);
  });
});

test.each([
  [["007", "0"]],
  [["-1", "-2"]],
  [["(a)", "(b)"]],
  [["paid", "void", "grid"]],
  [["12e45678", "deadbeef", "0badf00d", "cafebabe"]],
  [["6F9619FF-8B86-D011-B42D-00C04FC964FF"]],
  [["shop|1", "shop|2"]],
  [["1", "2", "never-sent"]],
])("%j is kept as it is", (ids) => {
  expect(read(ids.join("\n"))).toEqual(ids);
});

test.each([
  ["id\n1\n1.79E+18", /Line 3: "1.79E\+18" is in scientific notation.*as text/],
  ["1,79E+18\n1,8E+18", /Line 1: "1,79E\+18" is in scientific/],
  ["[1.79e18]", /Item 1: "1.79e18"/],
  ['id\n"1,234"', /Line 2: "1,234" is a formatted number/],
  ["id\n1\n1,234", /Line 3: "1,234"/],
  ["id\n12.000", /Line 2: "12.000"/],
  ["id\n1.5\n1.0", /Line 3: "1.0"/],
  [`id\n${BIG}.0`, /Line 2: .* is a formatted number/],
  ["('1', '2", /Line 1 opens an SQL list/],
  ["(1,\nNULL)", /Line 2: "NULL"/],
  ["1790000000000010000\n1790000000000020000\n1790000000000030000", /Line 1.*15 digits/],
  ["sent\n1\n2", /Line 1: "sent" is unlike the ids/],
  ["Sent on 24 December\n1\n2", /Line 1: "Sent on 24 December"/],
  ["1\n2\nid\n3", /Line 1: "1" looks like an id/],
  ["id\n1\n2\nTotal", /Line 4: "Total"/],
  ["id\n1\n2\nExported by Kim", /Line 4/],
  ["id\n1\nNULL", /Line 3: "NULL"/],
  ["id,sum\n1,5\n,6", /Line 3 has no id/],
  ["name,id\nKim, Lee,4", /Line 2.*more columns/],
  ["user,event\n1,2", /Line 1 has "user", "event", but no column named "order.id" or "id"/],
  ["id,id\n1,2", /"id" \(column 1\) and "id" \(column 2\)/],
  ['id\n1\n"2\n3', /Line 3 has a quote/],
  ['{"id": 1}\n{"id": 2', /Line 2 is not valid JSON/],
  ['[{"id": null}]', /Item 1 has no id/],
  ['{"sent": [1], "failed": [2]}', /several lists/],
  ["id\n", /no ids/],
  ["event_id\n", /no ids/],
])("refuses %j", (text, message) => {
  expect(() => read(text)).toThrow(message);
});

test("a byte that is not UTF-8 matters only in an id", () => {
  expect(read(Buffer.from("id,name\n1,Zoë", "latin1"))).toEqual(["1"]);
  expect(() => read(Buffer.from("id\nZoë", "latin1"))).toThrow(/Line 2.*UTF-8/);
  expect(() => read(Buffer.from("PK\x03\x04\x14\0\0\0"))).toThrow("not a text file");
});

test("an identity of several parts takes several columns", () => {
  for (const text of ["id,n,shop\n7,0,a", "a,7", '[{"shop": "a", "id": 7}]', '[["a", 7]]']) {
    expect(parseIds(text, BY_TWO).ids).toEqual([["a", "7"]]);
  }
  expect(parseIds("x,y\n7,a", BY_TWO, "y, x").ids).toEqual([["a", "7"]]);
  expect(() => parseIds("x,y\na,7\nb,8", BY_TWO)).toThrow("Line 1");
  expect(() => parseIds("7\n8", BY_TWO)).toThrow("one for each part");
  expect(() => parseIds("x,y\n7,a", BY_TWO, "x")).toThrow("2 parts");
});

test("the limits hold at their edges", () => {
  const most = Array.from({ length: MAX_IDS }, (_, index) => index).join("\n");
  expect(read(`${most}\n0`)).toHaveLength(MAX_IDS);
  expect(() => read(`${most}\n-1`)).toThrow("more than 100,000");
  expect(() => read(new Uint8Array(MAX_ID_BYTES + 1))).toThrow("32 MiB");
});

test("any list of numbers or UUIDs reads back from any layout", () => {
  const number = fc.bigInt({ min: 0n, max: 2n ** 64n - 1n }).map(String);
  const ids = fc.oneof(...[number, fc.uuid()].map((id) => fc.uniqueArray(id, { minLength: 1 })));
  const layout = fc.record({
    delimiter: fc.constantFrom(",", ";", "\t"),
    newline: fc.constantFrom("\n", "\r\n", "\n\n"),
    mark: fc.constantFrom("", '"'),
    title: fc.constantFrom([], ["Sent orders, by day; all shops"]),
    encoding: fc.constantFrom<BufferEncoding>("utf8", "utf16le"),
  });
  const property = fc.property(ids, layout, (values, { delimiter, newline, mark, title, encoding }) => {
    const bare = values.map((value) => mark + value + mark);
    const table = [...title, `note${delimiter}id`, ...bare.map((value) => `"a,b;c"${delimiter}${value}`)];
    for (const lines of [bare, [...title, "id", ...bare], table]) {
      expect(read(Buffer.from(`\uFEFF${lines.join(newline)}`, encoding))).toEqual(values);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("any text gives ids or a refusal, never a crash", () => {
  const unit = fc.constantFrom("id", "1", "a", ",", ";", "\t", "\n", '"', "'", " ", "[", "]", "{", "}", ":", "|");
  const property = fc.property(fc.string({ unit, maxLength: 20 }), (text) => {
    try {
      return read(text).every((id) => id !== "");
    } catch (error) {
      return error instanceof InputError;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test("an SQL list keeps what its quotes hold, and its tuples are ids of several parts", () => {
  expect(read("('a,1', 'it''s(2)')")).toEqual(["a,1", "it's(2)"]);
  expect(parseIds("(('a', 1), ('b', 2))", BY_TWO).ids).toEqual([
    ["a", "1"],
    ["b", "2"],
  ]);
});
