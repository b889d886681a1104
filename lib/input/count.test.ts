import fc from "fast-check";
import { expect, test } from "vitest";
import { parseCount } from "./count";

test("a count reads back however its thousands are grouped", () => {
  const property = fc.property(
    fc.maxSafeNat(),
    fc.constantFrom("en-US", "en-IN", "fr-FR", "de-CH"),
    (count, locale) => {
      expect(parseCount(count.toLocaleString(locale))).toBe(count);
    },
  );
  fc.assert(property, { seed: 1 });
});

test.each(["", "-1", "48.210", "4,82", "0,123", "1e6", "48k", "9007199254740993"])("refuses %j", (text) => {
  expect(() => parseCount(text)).toThrow(JSON.stringify(text));
});
