import fs from "node:fs";
import { expect, it } from "vitest";
import { RISKS } from "@/lib/risks/rules";
import { chainFor } from "./chain";

const page = fs.readFileSync(new URL("../../docs/findings.md", import.meta.url), "utf8");
const entries = [...page.matchAll(/^### (.+)\n([^#]+)/gm)].flatMap(([, heading = "", text = ""]) =>
  [...heading.matchAll(/`([^`]+)`/g)].map(([, id]) => ({ id, text })),
);
const stages = [...chainFor({ connector: "any" }), ...chainFor({ connector: null })];
const ids = new Set([...stages.flatMap((stage) => stage.rules), ...RISKS].map((rule) => rule.id));

it("docs/findings.md has one entry for every rule, and none for a rule that is gone", () => {
  expect(entries.map(({ id }) => id).sort()).toEqual([...ids].sort());
});

it("each entry says what the rule proves, what it cannot, and what to do", () => {
  const incomplete = entries.filter(({ text }) => !/^- Proves: .+\n(.+\n)*- Cannot: .+\n(.+\n)*- Do: .+/m.test(text));
  expect(incomplete.map(({ id }) => id)).toEqual([]);
});
