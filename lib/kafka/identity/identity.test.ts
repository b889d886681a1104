import { describe, expect, it } from "vitest";
import type { FieldMapping } from "@/lib/model/pipeline";
import { RecordReading } from "../records/reading";
import { textOf } from "../records/tree";
import { eventTimeMs } from "./event-time";
import { idColumn, spellId } from "./id-columns";

describe("an id, as its column spells it", () => {
  it.each([
    ["UInt64", "18446744073709551615", "18446744073709551615"],
    ["UInt64", "18446744073709551616", null],
    ["UInt64", "007", "7"],
    ["UInt8", "-1", null],
    ["Nullable(Int64)", "-9223372036854775808", "-9223372036854775808"],
    ["Int32", "1.5", null],
    ["UUID", "123E4567-E89B-12D3-A456-426614174000", "123e4567-e89b-12d3-a456-426614174000"],
    ["UUID", "123", null],
    ["LowCardinality(String)", "007 A", "007 A"],
    ["String", "\uFFFD", null],
    ["FixedString(3)", "abcd", null],
    ["DateTime('Asia/Shanghai')", "2026-12-24 08:00:00.900", String(Date.parse("2026-12-24T00:00:00Z"))],
  ])("%s of %s", (type, text, spelled) => {
    expect(idColumn("id", type, "UTC").spell(text)).toBe(spelled);
  });

  it("keeps the parts of a several-part id apart", () => {
    const columns = [idColumn("a", "String", "UTC"), idColumn("b", "String", "UTC")];
    expect(spellId(["x,y", "z"], columns)).not.toBe(spellId(["x", "y,z"], columns));
    expect(spellId(["x", null], columns)).toBeNull();
  });
});

describe("an event time", () => {
  const instant = Date.parse("2026-12-24T17:00:00.123Z");
  it.each([
    ["2026-12-24T17:00:00.123Z", instant],
    ["2026-12-25T01:00:00.123+08:00", instant],
    ["2026-12-25 01:00:00.123456 +08", instant],
    ["2026-12-25 02:00:00.123", instant],
    [String(instant), instant],
    [`${instant}456`, instant],
    [`${instant}456789`, instant],
    [String(instant / 1000), instant],
    ["2026-12-25", Date.parse("2026-12-24T15:00:00Z")],
    ["12", null],
    ["2026-13-45 00:00", null],
    ["yesterday", null],
  ])("%s in Asia/Tokyo", (text, ms) => {
    expect(eventTimeMs(text, "Asia/Tokyo")).toBe(ms);
  });
});

describe("a record's field", () => {
  const inValue = (field: string): FieldMapping => ({ from: "value", field, column: "c" });
  const wholeKey: FieldMapping = { from: "key", field: null, column: "c" };
  it.each<[string, string | null, string | null, FieldMapping, string | null]>([
    ["a 64-bit number", null, '{"id":9007199254740993}', inValue("id"), "9007199254740993"],
    ["a nested field", null, '{"order":{"id":"a"}}', inValue("order.id"), "a"],
    ["a name with a dot", null, '{"order.id":"a"}', inValue("order.id"), "a"],
    ["Connect's envelope", null, '{"schema":{},"payload":{"id":1}}', inValue("id"), "1"],
    ["an inherited name", null, "{}", inValue("constructor.name"), null],
    ["an object", null, '{"id":{}}', inValue("id"), null],
    ["text that is not JSON", null, "{oops", inValue("id"), null],
    ["a tombstone", "k", null, inValue("id"), null],
    ["a bare key", "007", null, wholeKey, "007"],
    ["a quoted key", '"k"', null, wholeKey, "k"],
  ])("%s", (_name, key, value, mapping, text) => {
    const bytes = (from: string | null) => (from === null ? null : Buffer.from(from));
    expect(textOf(new RecordReading({ key: bytes(key), value: bytes(value) }).at(mapping))).toBe(text);
  });
});
