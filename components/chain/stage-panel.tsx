import type { ReactNode } from "react";
import { EvidenceLinks, EvidenceTabs } from "@/components/evidence/evidence-tabs";
import type { EvidenceTab } from "@/components/run/selection";
import { Card } from "@/components/ui/card";
import { Prose } from "@/components/ui/prose";
import { STAGE_LABELS, type Stage } from "@/lib/model/stage";
import { FindingItem } from "./finding-item";

interface Props {
  runId: string;
  stage: Stage;
  tabs: EvidenceTab[];
  selected: EvidenceTab | null;
  timezone: string;
}

export function StagePanel({ runId, stage, tabs, selected, timezone }: Props): ReactNode {
  const { name, question } = STAGE_LABELS[stage.id];
  return (
    <Card id="stage" aria-label={`${name} stage`} className="scroll-mt-4">
      <div className="mb-3 flex flex-wrap items-baseline gap-x-3">
        <h2 className="text-base font-semibold">{name}</h2>
        <p className="text-muted">{question}</p>
      </div>
      {stage.findings.length === 0 ? (
        <p className="border-t pt-3.5 wrap-anywhere">
          {stage.status === "ok" && <strong className="font-semibold">Nothing wrong was found. </strong>}
          <Prose text={[stage.headline, stage.note].filter(Boolean).join(" · ")} />
        </p>
      ) : (
        <ul aria-label="Findings">
          {stage.findings.map((finding, index) => (
            <FindingItem key={index} finding={finding}>
              <EvidenceLinks stage={stage.id} tabs={tabs.filter((tab) => finding.evidence.includes(tab.evidence.id))} />
            </FindingItem>
          ))}
        </ul>
      )}
      {selected && <EvidenceTabs runId={runId} stage={stage.id} tabs={tabs} selected={selected} timezone={timezone} />}
    </Card>
  );
}
