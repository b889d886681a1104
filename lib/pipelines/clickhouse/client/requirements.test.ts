import { expect, test } from "vitest";
import { isAtLeast } from "./requirements";

test.each([
  ["23.8.16.40", "23.8", true],
  ["23.10.1.1", "23.8", true],
  ["23.3.22.3", "23.8", false],
  ["24.8.4.1", "24.10", false],
  ["24.10.1.2812", "24.10", true],
  ["25.5.2.1", "25.6", false],
  ["25.3.6.10034.altinitystable", "24.10", true],
  ["1.1.54394", "23.8", false],
])("%s is at least %s: %s", (version, release, is) => {
  expect(isAtLeast(version, release)).toBe(is);
});
