import fc from "fast-check";
import { expect, test } from "vitest";
import { highlight } from "./highlight";

test("never changes the text", () => {
  const piece = fc.oneof(fc.string(), fc.constantFrom("SELECT ", "'", "\\", "--", "\n", "`", '"', " #", "42"));
  fc.assert(
    fc.property(fc.array(piece), fc.constantFrom("sql", "shell"), (pieces, language) => {
      const text = pieces.join("");
      const texts = highlight(text, language).map((token) => token.text);
      expect(texts.join("")).toBe(text);
    }),
  );
});

test("a keyword inside a string or a quoted name is not a keyword", () => {
  const coloured = highlight("SELECT `FROM`, 'it\\'s AND' LIMIT 5", "sql").filter((token) => token.kind !== "plain");
  expect(coloured.map((token) => `${token.kind} ${token.text}`)).toEqual([
    "keyword SELECT",
    "string 'it\\'s AND'",
    "keyword LIMIT",
    "number 5",
  ]);
});

test("a very long query keeps its tail as one token", () => {
  const text = `SELECT 1 WHERE id IN (${"'0123456789', ".repeat(20_000)})`;
  const tokens = highlight(text, "sql");
  expect(tokens.length).toBeLessThan(2000);
  expect(tokens.map((token) => token.text).join("")).toBe(text);
});
