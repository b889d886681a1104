import type { ReactNode } from "react";
import { SelectionLink } from "@/components/run/navigation";
import type { EvidenceTab } from "@/components/run/selection";
import type { StageId } from "@/lib/model/stage";

const LINKS_SHOWN = 6;

export function EvidenceLinks({ stage, tabs }: { stage: StageId; tabs: EvidenceTab[] }): ReactNode {
  if (tabs.length === 0) return null;
  const link = ({ label, evidence }: EvidenceTab): ReactNode => (
    <SelectionLink key={evidence.id} change={{ stage, evidence: evidence.id }} reveal="evidence" className="link">
      {label}
    </SelectionLink>
  );
  return (
    <div className="text-muted flex flex-wrap gap-x-3 gap-y-1 text-xs">
      <span>Evidence:</span>
      {tabs.slice(0, LINKS_SHOWN).map(link)}
      {tabs.length > LINKS_SHOWN && (
        <details>
          <summary className="rounded-xs">{tabs.length - LINKS_SHOWN} more</summary>
          <div className="mt-1 flex flex-wrap gap-x-3 gap-y-1">{tabs.slice(LINKS_SHOWN).map(link)}</div>
        </details>
      )}
    </div>
  );
}
