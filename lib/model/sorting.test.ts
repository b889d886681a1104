import fc from "fast-check";
import { expect, test } from "vitest";
import { sortedBy, type Sort, type SortValue } from "./sorting";

const sorted = (values: SortValue[], order: Sort["order"] = "asc"): SortValue[] =>
  sortedBy(values, (value) => value, order);

test.each<[string, SortValue[]]>([
  ["integers past 2^53", ["-9007199254740993", "-9007199254740992", "9", "9007199254740992", "9007199254740993"]],
  ["decimals", ["-0.5", "-0.25", "1e-3", "0.10000000000000000001", "0.10000000000000000002", "0.25", "0.5", 2]],
  ["numbers, then text", ["2", "10", "", "all_2_2_0", "all_10_10_0", "Beta", "gamma"]],
  ["times", ["2026-09-30T23:59:59.999Z", "2026-10-01T00:00:00.010Z", "2026-10-01T00:00:00.100Z"]],
  ["lists", [[2], [2, "9"], [2, "10"], [10, "1"]]],
])("%s sort both ways, with nulls last", (_name, ascending) => {
  expect(sorted([null, ...ascending.toReversed()])).toEqual([...ascending, null]);
  expect(sorted([null, ...ascending], "desc")).toEqual([...ascending.toReversed(), null]);
});

test("neighbouring 64-bit ids sort as their values do", () => {
  const id = fc.bigInt({ min: 2n ** 64n - 5000n, max: 2n ** 64n });
  fc.assert(
    fc.property(fc.array(id), (ids) => {
      expect(sorted(ids.map(String))).toEqual(ids.toSorted((a, b) => Number(a - b)).map(String));
    }),
    { seed: 1 },
  );
});

test("equal rows keep their order in both directions", () => {
  const rows = ["b1", "a1", "b2", "a2"];
  expect(sortedBy(rows, (row) => row.charAt(0), "asc")).toEqual(["a1", "a2", "b1", "b2"]);
  expect(sortedBy(rows, (row) => row.charAt(0), "desc")).toEqual(["b1", "b2", "a1", "a2"]);
});
