import type { Evidence } from "@/lib/model/evidence";
import type { Stage } from "@/lib/model/stage";

export interface EvidenceTab {
  /** The title, numbered where several calls of the stage share it. */
  label: string;
  evidence: Evidence;
}

export function stageEvidence(stage: Stage, all: Evidence[]): EvidenceTab[] {
  const byId = new Map(all.map((evidence) => [evidence.id, evidence]));
  const ids = new Set([...stage.evidence, ...stage.findings.flatMap((finding) => finding.evidence)]);
  const cited = [...ids].flatMap((id) => byId.get(id) ?? []);
  return cited.map((evidence) => {
    // Numbered in the order they were recorded, so that a call has one name however the findings are ordered.
    const namesakes = all.filter((other) => other.title === evidence.title && ids.has(other.id));
    const label = namesakes.length > 1 ? `${evidence.title} ${namesakes.indexOf(evidence) + 1}` : evidence.title;
    return { label, evidence };
  });
}
