import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { blocks, fenced, list, prose, table, text } from "./markdown";

const PIECES = [
  ...String.raw`\ * _ ** __ ~ ~~ | # ## - + = === --- 1. 2) > < ! [ ] ( ) & $ : . @ a é 7`.split(" "),
  ...["`", "``", "```", " ", "    ", "\t", "\n", "\n\n", "\r", "\u2028", "[ ] ", "&lt;", "&#60;", "<!--", "[a]: b"],
  ...[
    "<b>",
    "<script>",
    "[a](b)",
    "![a](b)",
    "https://a.example",
    "www.a.example",
    "a@b.example",
    "mailto:a@b.example",
  ],
];
const typed = fc.array(fc.constantFrom(...PIECES), { maxLength: 8 }).map((pieces) => `${pieces.join("")}z`);
const holds = (property: (value: string) => void): void => {
  fc.assert(fc.property(typed, property), { seed: 1, numRuns: 1000 });
};

const ENTITIES: Record<string, string> = { lt: "<", gt: ">", amp: "&", quot: '"', "#39": "'" };
const squeezed = (value: string): string => value.replace(/\s+/g, " ").trim();

function rendered(markdown: string): { tags: string[]; shown: string } {
  const html = marked.parse(markdown, { async: false });
  const tags = [...html.matchAll(/<(\w+|!)/g)].map(([, tag = ""]) => tag);
  const shown = html.replace(/<[^>]*>/g, "").replace(/&(#?\w+);/g, (_, name: string) => ENTITIES[name] ?? "\uFFFD");
  return { tags, shown: squeezed(shown) };
}

test.each<[string, (value: string) => string, string[]]>([
  ["a paragraph", text, ["p"]],
  ["a heading", (value) => `# ${text(value)}`, ["h1"]],
  ["a list", (value) => list([text(value)]), ["ul", "li"]],
  ["a table", (value) => table([value], []), ["table", "thead", "tr", "th"]],
  ["a fence", fenced, ["pre", "code"]],
  ["a fence in a list", (value) => list([blocks(fenced(value))]), ["ul", "li", "pre", "code"]],
])("whatever was typed shows as it is in %s", (_place, write, tags) => {
  holds((value) => {
    expect(rendered(write(value))).toEqual({ tags, shown: squeezed(value) });
  });
});

test("a sentence keeps its code spans, and gains no other markup", () => {
  expect(prose("`errors.tolerance` is `<all>`, *so*")).toBe("`errors.tolerance` is `<all>`, \\*so\\*");
  const bare = (value: string): string => value.replace(/[`\s]/g, "");
  holds((value) => {
    const { tags, shown } = rendered(prose(value));
    expect([tags.filter((tag) => tag !== "code"), bare(shown)]).toEqual([["p"], bare(value)]);
  });
});

test("ordinary names stay readable in the source", () => {
  expect(text("shop.order_items, 01:00 to 02:00 (3%)")).toBe("shop.order_items, 01:00 to 02:00 (3%)");
});
