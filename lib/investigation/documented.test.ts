import { expect, it } from "vitest";
import { RISKS } from "@/lib/pipelines/clickhouse/risks/rules";
import { mirrorStage } from "@/lib/pipelines/mirror/rules";
import { chainFor } from "./chain";
import { RULE_ENTRIES as entries } from "./documented.fixture";

const stages = [
  ...chainFor({ connector: "any" }),
  ...chainFor({ connector: null }),
  ...chainFor({ connector: null, destination: "index" }),
  mirrorStage,
];
const ids = new Set([...stages.flatMap((stage) => stage.rules), ...RISKS].map((rule) => rule.id));

it("the docs have one entry for every rule, and none for a rule that is gone", () => {
  expect(entries.map(({ id }) => id).sort()).toEqual([...ids].sort());
});

it("each entry says what the rule proves and what to do", () => {
  const incomplete = entries.filter(({ text }) => !/^- Proves: .+\n(.+\n)*- Do: .+/m.test(text));
  expect(incomplete.map(({ id }) => id)).toEqual([]);
});
