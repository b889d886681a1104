import { expect, it } from "vitest";
import { RecordReading } from "../records/reading";
import { misfitIn } from "./misfit";

const misfitOf = (value: Buffer, columns: Record<string, string>) =>
  misfitIn(new RecordReading({ key: null, value }), columns);

it.each([
  ["UInt16", "65535", true],
  ["UInt16", '"7"', true],
  ["UInt16", "65536", false],
  ["UInt16", '"2 boxes"', false],
  ["UInt16", "1.5", false],
  ["UInt16", "null", true],
  ["UInt8", "true", true],
  ["Nullable(Float64)", "-1.5e3", true],
  ["Decimal(9, 2)", '"1,50"', false],
  ["String", '{"any":[1]}', true],
  ["UUID", '"nope"', false],
  ["DateTime64(3)", '"2026-12-24T01:00:00Z"', true],
  ["DateTime", '"soon"', false],
  ["Enum8('new' = 1, 'it\\'s' = 2)", `"it's"`, true],
  ["Enum8('new' = 1)", '"old"', false],
  ["Array(UInt8)", "[1, 2]", true],
  ["Array(UInt8)", '[1, "x"]', false],
  ["Map(String, UInt8)", "3", false],
  ["Dynamic", "3", true],
])("%s given %s", (type, json, fits) => {
  expect(misfitOf(Buffer.from(`{"unknown":[],"c":${json}}`), { c: type })?.column).toBe(fits ? undefined : "c");
});

it("blames a value that is not JSON, but not one in a registry's binary format", () => {
  expect(misfitOf(Buffer.from("{oops"), {})).toEqual({ column: null, problem: "The value is not a JSON object." });
  expect(misfitOf(Buffer.from([0, 0, 0, 0, 1, 2]), {})).toBeNull();
});
