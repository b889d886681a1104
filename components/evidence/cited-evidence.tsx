import type { ReactNode } from "react";
import { stageEvidence } from "@/components/run/selection";
import { viewPath } from "@/components/run/views";
import { Link } from "@/components/ui/link";
import type { Run } from "@/lib/model/run";
import { EvidenceDisclosure } from "./evidence-view";

/** Links from another view to the calls in the diagnosis. A call that no stage cites opens in place. */
export function CitedEvidence({ run, ids }: { run: Run; ids: string[] }): ReactNode {
  const calls = run.evidence.filter(({ id }) => ids.includes(id));
  if (calls.length === 0) return null;
  const tabs = (run.topics ?? [run])
    .flatMap(({ stages }) => stages)
    .flatMap((stage) => stageEvidence(stage, run.evidence).map((tab) => ({ ...tab, stage })));
  return (
    <div className="text-muted flex flex-wrap gap-x-3 gap-y-1 text-xs">
      <span>Evidence:</span>
      {calls.map((call) => {
        const tab = tabs.find(({ evidence }) => evidence === call);
        if (!tab) return <EvidenceDisclosure key={call.id} runId={run.id} evidence={call} timezone={run.timezone} />;
        const path = viewPath(run.id, "diagnosis", { stage: tab.stage.id, evidence: call.id });
        return (
          <Link key={call.id} href={`${path}#evidence`} className="link">
            {tab.label}
          </Link>
        );
      })}
    </div>
  );
}
