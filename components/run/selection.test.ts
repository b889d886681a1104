import { expect, test } from "vitest";
import type { Evidence } from "@/lib/model/evidence";
import type { Stage, StageId, Status } from "@/lib/model/stage";
import { resolveSelection } from "./selection";

function stage(id: StageId, status: Status, evidence: string[]): Stage {
  return { id, status, headline: "", note: "", findings: [], evidence };
}

function call(id: string, title: string): Evidence {
  const answer = { error: null, columns: [], rows: [], rowCount: 0, truncated: false };
  const timing = { startedAt: "2026-01-01T00:00:00Z", durationMs: 1 };
  return { id, title, source: "clickhouse", text: "SELECT 1", answeredBy: "node", live: false, ...timing, ...answer };
}

const run = {
  verdict: { headline: "", detail: "", stage: "connector" as const },
  stages: [
    stage("upstream", "skipped", []),
    stage("connector", "failing", ["e1"]),
    stage("insert", "ok", ["e3", "e2"]),
  ],
  evidence: [call("e1", "Status"), call("e2", "Look-up"), call("e3", "Look-up")],
  offsetMap: [],
};

test.each([
  ["", "connector", "e1"],
  ["stage=insert", "insert", "e3"],
  ["stage=insert&evidence=e2", "insert", "e2"],
  ["stage=insert&evidence=e1", "insert", "e3"],
  ["evidence=e2", "insert", "e2"],
  ["stage=nonsense&evidence=nonsense&range=nonsense", "connector", "e1"],
  ["stage=upstream", "upstream", undefined],
])("?%s selects %s and %s", (query, stageId, evidenceId) => {
  const selection = resolveSelection(run, new URLSearchParams(query));
  expect([selection.stage?.id, selection.tab?.evidence.id, selection.range]).toEqual([stageId, evidenceId, null]);
});

test("calls that share a title are numbered in the order they were recorded", () => {
  const { tabs } = resolveSelection(run, new URLSearchParams("stage=insert"));
  expect(tabs.map((tab) => tab.label)).toEqual(["Look-up 2", "Look-up 1"]);
});

test("a run that blames no stage opens on a finding that is not standing advice", () => {
  const note = {
    rule: "",
    effect: "info",
    certainty: null,
    when: "now",
    summary: "",
    detail: "",
    nextStep: null,
  } as const;
  const stages: Stage[] = [
    { ...stage("kafka", "ok", []), findings: [{ ...note, evidence: [], standing: true }] },
    { ...stage("hop-1", "ok", []), findings: [{ ...note, evidence: [] }] },
  ];
  const clear = { ...run, stages, verdict: { ...run.verdict, stage: null } };
  expect(resolveSelection(clear, new URLSearchParams()).stage?.id).toBe("hop-1");
});
