import { stageEvidence, type EvidenceTab } from "@/components/evidence/stage-evidence";
import { allRanges, type MapRange } from "@/components/offsets/ranges";
import type { Run } from "@/lib/model/run";
import type { Stage } from "@/lib/model/stage";

export interface Selection {
  stage: Stage | null;
  tabs: EvidenceTab[];
  tab: EvidenceTab | null;
  range: MapRange | null;
}

/** What the address selects. A value that the run does not have falls back, so a mangled link still opens. */
export function resolveSelection(
  run: Pick<Run, "stages" | "verdict" | "evidence" | "offsetMap">,
  query: Pick<URLSearchParams, "get">,
): Selection {
  const evidenceId = query.get("evidence");
  const blamed = run.stages.find(({ id }) => id === run.verdict.stage);
  const stage =
    run.stages.find(({ id }) => id === query.get("stage")) ??
    [blamed, ...run.stages].find((other) => other?.evidence.some((id) => id === evidenceId)) ??
    blamed ??
    run.stages.find(({ status }) => status === "unknown") ??
    run.stages.find(({ status }) => status !== "skipped") ??
    run.stages[0] ??
    null;
  const tabs = stage ? stageEvidence(stage, run.evidence) : [];
  return {
    stage,
    tabs,
    tab: tabs.find(({ evidence }) => evidence.id === evidenceId) ?? tabs[0] ?? null,
    range: allRanges(run.offsetMap).find(({ key }) => key === query.get("range")) ?? null,
  };
}
