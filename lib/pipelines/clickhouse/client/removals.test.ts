import { expect, test } from "vitest";
import type { Removal } from "@/lib/model/facts/table";
import { isMutationOf } from "./removals";

const SLOW_DELETE: Removal = { kind: "delete", startedMs: 1400, atMs: 60_000, partitionId: null, what: "a DELETE" };

test.each<[string, Partial<Removal>, number, boolean]>([
  ["as a slow statement began", {}, 1999, true],
  ["as it ended", {}, 60_999, true],
  ["before it", {}, 999, false],
  ["after it", {}, 62_999, false],
  ["on every partition, beside a statement on one", { partitionId: "20261224" }, 1999, false],
])("a mutation that was made %s", (_name, statement, atMs, same) => {
  const mutation: Removal = { kind: "delete", atMs, partitionId: null, what: "a mutation" };
  expect(isMutationOf({ ...SLOW_DELETE, ...statement }, mutation)).toBe(same);
});
