import { expect, it } from "vitest";
import type { ListedId } from "@/lib/model/facts/records";
import { rangeOfMissing } from "./rules";

/** An id with a ! is missing. */
const listed = (ids: string): ListedId[] =>
  ids.split(" ").map((id) => {
    const shown = id.replace("!", "");
    return { id: shown, shown, where: id === shown ? "window" : "missing", record: null, rows: [] };
  });

it.each([
  ["8 9 10! 11!", { isTail: true, by: "in numerical order" }],
  ["11! 10! 9 8", { isTail: true, by: "in numerical order" }],
  ["1 2! 3! 4", { isTail: false, by: "in numerical order" }],
  ["z a m! b!", { isTail: true, by: "in the list" }],
  ["1 2! 3 4!", null],
  ["1 2 3!", null],
  ["1! 2!", null],
])("%s", (ids, expected) => {
  expect(rangeOfMissing(listed(ids))).toEqual(expected);
});
