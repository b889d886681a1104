import { expect, it } from "vitest";
import type { Sighting } from "@/lib/model/facts/records";
import { sightingOf } from "./comparison";
import { fits } from "./conflicts";
import { parseExactly } from "./json";

it.each<[string | null, string | null, string, string, Sighting]>([
  ["1.00", "2.50", "2.5", "scaled_float", "new"],
  ["0.00", "2.50", "0", "double", "old"],
  ["9007199254740992", "9007199254740993", "9007199254740992", "long", "old"],
  ["1", "3.14159265", "3.1415927", "float", "new"],
  ["1.2", "1.4", "1", "integer", "either"],
  ["007", "7", '"7"', "keyword", "new"],
  ["0", "1", "true", "boolean", "new"],
  ["0", "1", "false", "boolean", "old"],
  [null, "", "null", "keyword", "old"],
  ["a", null, "null", "keyword", "new"],
  ["a", "b", '"B"', "keyword", "other"],
  [null, "2023-06-16 10:00:00", '"2023-06-16T10:00:00+02:00"', "date", "new"],
  [null, "2023-06-16 10:00:00.123456", '"2023-06-16T10:00:00.123+08:00"', "date", "new"],
  [null, "2023-06-16 10:00:00", '"2023-06-16T02:00:00Z"', "date", "new"],
  ["2023-06-16 10:00:00", null, "1686880800000", "date", "old"],
  [null, "2023-06-16 00:00:00", '"2023-06-16"', "date", "new"],
  ["2023-06-16 02:00:00", "2023-06-16 10:00:00", '"2023-06-16T02:00:00Z"', "date", "either"],
  ["{}", '{"b": 1.0, "a": [2]}', '{"a":[2],"b":1}', "object", "new"],
  ['{"a":1}', '{"b":2}', '{"a":1,"b":2}', "object", "either"],
  ['{"a":1}', '{"a":2}', '{"a":1}', "object", "old"],
  ["a", "a;b", '["a","b"]', "keyword", "new"],
  [null, "31.20, 121.5", '{"lat":31.2,"lon":121.5}', "geo_point", "new"],
  [null, "ÿ", '"/w=="', "binary", "new"],
])("sees a change from %s to %s, in the value %s of a %s, as %s", (before, after, held, type, expected) => {
  expect(sightingOf({ before, after }, parseExactly(held), type, "Asia/Shanghai")).toBe(expected);
});

it.each<[string, string[], string[]]>([
  ["object", ['{"a":1}', "[{}]", "null"], ["", "Li", "1", '["a"]']],
  ["integer", ["2147483647", "-2147483648", "1.5"], ["2147483648", "", "n/a"]],
  ["double", ["1e3", "-0.5"], ["1,5"]],
  ["date", ["2023-06-16 10:00:00", "1686880800000"], ["16/06/2023"]],
  ["ip", ["::1", "127.0.0.1"], ["localhost"]],
  ["keyword", ["a"], ["语".repeat(11_000)]],
])("knows what fits a %s", (type, good, bad) => {
  const field = { type, lenient: false, format: null };
  expect([...good, ...bad].filter((text) => fits(text, field))).toEqual(good);
  expect(bad.every((text) => fits(text, { ...field, lenient: true }))).toBe(true);
});
