import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { FoldedText } from "./folded-text";

const drawn = (text: string): string =>
  renderToStaticMarkup(createElement(FoldedText, { text, most: { characters: 10, lines: 2 } }));

test("a short text keeps its lines", () => {
  expect(drawn("a\nb")).toBe('<p class="whitespace-pre-wrap">a\nb</p>');
});

test.each([
  ["a\nb\nc", "a\nb"],
  ["123456789😀 and on", "123456789"],
])("%j is folded after %j", (text, start) => {
  expect(drawn(text)).toContain(`>${start}… <`);
  expect(drawn(text)).toContain(`</summary><p>${text}</p>`);
});
