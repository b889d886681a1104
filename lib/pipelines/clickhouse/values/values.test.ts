import { expect, test } from "vitest";
import type { Tree } from "@/lib/kafka/records/tree";
import { ColumnTally, stoppedField, type Outline } from "./columns";
import { differenceOf, type Difference } from "./difference";

test.each<[Tree, string | null, string, Difference]>([
  ["70000", "4464", "UInt16", "wrapped"],
  ["-1", "4294967295", "UInt32", "wrapped"],
  ["300", "255", "UInt8", "wrapped"],
  ["10000000000000000001", "-8446744073709551615", "Decimal(38, 0)", "wrapped"],
  ["1e39", "inf", "Float32", "wrapped"],
  ["1965-03-01", "1970-01-01", "Date", "wrapped"],
  [["1", "300"], '["1","44"]', "Array(UInt8)", "wrapped"],
  ["19.999", "19.99", "Decimal(10, 2)", "cut"],
  ["19.9", "19", "Int32", "cut"],
  ["9007199254740993", "9007199254740992", "UInt64", "cut"],
  ["KETTLE-STEEL", "KETTLE", "String", "cut"],
  ["12,50", "0", "Decimal(10, 2)", "zeroed"],
  ["yesterday", "1970-01-01 00:00:00", "DateTime", "zeroed"],
  ["not-a-uuid", "00000000-0000-0000-0000-000000000000", "UUID", "zeroed"],
  ["7", "0", "UInt8", "defaulted"],
  ["7", null, "Nullable(UInt8)", "defaulted"],
  ["ann", "", "String", "defaulted"],
  ["19.999", "20", "Decimal(10, 2)", "other"],
  ["0.30000000000000004", "0.3", "Decimal(10, 2)", "same"],
  ["1.5e3", "1500", "UInt32", "same"],
  ["16777217", "16777216", "Float32", "same"],
  ["1.50", "1.5", "String", "same"],
  ["ab ", "ab", "String", "same"],
  [true, "1", "UInt8", "same"],
  ["2026-12-24T23:59:59.999+08:00", "2026-12-24 15:59:59", "DateTime", "same"],
  ["0001-01-01T00:00:00Z", "1970-01-01 00:00:00", "DateTime", null],
  ["n/a", null, "Nullable(UInt8)", null],
  [null, "0", "UInt8", null],
  ["", "0", "UInt8", null],
])("%j, stored as %j in %s, is %s", (sent, stored, type, difference) => {
  expect(differenceOf(sent, stored, type)).toBe(difference);
});

function faultsOf(type: string, pairs: string): string[] {
  const tally = new ColumnTally<string>(type);
  for (const [sent = "", stored = ""] of pairs.split(" ").map((pair) => pair.split(">"))) {
    tally.add(sent, differenceOf(sent, stored, type), sent, stored);
  }
  return [...tally.faults({ collapses: false, fedByView: false }).values()].flat();
}

test.each([
  ["cents that become whole units", "UInt32", "50>0 250>2 1999>19", []],
  ["amounts that are rounded", "Decimal(9, 1)", "1.11>1.1 1.19>1.2 1.5>1.5", []],
  ["states that get numbers", "UInt8", "new>0 paid>1 new>0", []],
  ["addresses that lose their query", "String", "/a>/a /long/way?x>/long/way /b?y>/b", []],
  ["a field that is always blanked", "String", "ann> bob>", []],
  ["names that are cut at a limit", "String", "ann>ann barnabas>barnab caroline>caroli", ["barnabas", "caroline"]],
  ["one word among numbers", "UInt8", "1>1 none>0 2>2", ["none"]],
])("a column of %s", (_, type, pairs, faults) => {
  expect(faultsOf(type, pairs)).toEqual(faults);
});

const KINDS: Record<string, Outline> = {
  a: { fields: new Set(["id", "amount"]), labels: ["kind=sale"] },
  t: { fields: new Set(["id", "total"]), labels: ["kind=sale"] },
  c: { fields: new Set(["id", "Amount"]), labels: ["kind=sale"] },
  v: { fields: new Set(["id", "url"]), labels: ["kind=visit"] },
  _: { fields: new Set(["id"]), labels: ["kind=sale"] },
};

test.each([
  ["renamed", "aaaaatttt", { successor: "total" }],
  ["renamed while old producers still ran", "aaaaaatatatttttt", { successor: "total" }],
  ["spelled in another case", "cc", { successor: "Amount" }],
  ["no longer sent", "aaaaaaaaaa______", { successor: null }],
  ["optional", "aa_aa_a__aaaa_aa___", null],
  ["never sent", "________", null],
  ["new", "________aaaaaaaa", null],
  ["of one kind of record", "aaaaaaaaaavvvvvvvvvv", null],
])("a field that is %s", (_, letters, stopped) => {
  const records = letters.split("").flatMap((letter) => KINDS[letter] ?? []);
  expect(stoppedField("amount", records, { columns: { id: "UInt64", amount: "UInt32" } })).toEqual(stopped);
});
