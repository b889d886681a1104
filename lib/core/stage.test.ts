import { expect, test } from "vitest";
import { caseOf } from "@/lib/investigation/diagnose";
import type { Finding, StageId } from "@/lib/model/stage";
import { worldOf } from "@/lib/pipelines/clickhouse/classify/history.fixture";
import { assess, type Assessed, type Rule } from "./stage";
import { verdictOf } from "./verdict";

const { scope, facts } = worldOf({ partitions: [[]] });
const investigated = caseOf(scope, facts);

function rule(id: string, effect: Finding["effect"], explains?: Rule["explains"]): Rule {
  const words = { label: id, summary: id, detail: "", nextStep: null };
  return { id, meaning: "", explains, check: () => ({ ...words, effect, when: "now", evidence: [] }) };
}

const stageOf = (id: StageId, ...rules: Rule[]): Assessed =>
  assess({ id, rules, readings: () => [], describe: () => ({ headline: "Fine", note: "" }) }, investigated);

test("standing advice leaves its stage clear, and comes after its notes", () => {
  expect(stageOf("kafka", rule("advice", "warning", "setup"), rule("note", "info"))).toMatchObject({
    status: "ok",
    headline: "Fine",
    findings: [{ rule: "note" }, { rule: "advice", effect: "info", standing: true }],
  });
});

test("a clear verdict points to a view that leaves records out, before a warning of what could happen", () => {
  const stages = [stageOf("connector", rule("could-drop", "warning")), stageOf("hop-1", rule("hop.left-out", "info"))];
  expect(verdictOf("all-accounted-for", investigated, stages)).toMatchObject({ stage: "hop-1", detail: "" });
});
