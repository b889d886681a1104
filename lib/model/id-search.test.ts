import { expect, test } from "vitest";
import { idsTyped } from "./id-search";

test.each([
  [" 81723 ", ["81723"]],
  ["81723, 81724\t81725", ["81723", "81724", "81725"]],
  ['7,eu "order 9" ["a b", 2]', ["7,eu", "order 9", '["a b", 2]']],
  [" , ", []],
])("the search box reads %j", (typed, ids) => {
  expect(idsTyped(typed)).toEqual(ids);
});
