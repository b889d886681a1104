import { expect, test } from "vitest";
import { clip } from "./count";

test.each(["😀", "👩‍👩‍👧", "🇩🇪", "👍🏽", "e\u0301"])("a clipped text has %s whole or not at all", (sign) => {
  const text = `ab${sign}cdef`;
  for (let room = 0; room < sign.length; room++) expect(clip(text, 3 + room)).toBe("ab…");
  expect(clip(text, 3 + sign.length)).toBe(`ab${sign}…`);
  expect(clip(text, text.length)).toBe(text);
});
