"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { Chain, ChainItem, StageCard } from "@/components/chain/chain";
import { StagePanel } from "@/components/chain/stage-panel";
import { OffsetMap } from "@/components/offsets/offset-map";
import { TimelineCard } from "@/components/timeline/timeline-card";
import type { Run } from "@/lib/model/run";
import { SelectionLink } from "./navigation";
import { resolveSelection } from "./selection";

type Explored = Pick<Run, "id" | "verdict" | "stages" | "evidence" | "offsetMap" | "records" | "timeline" | "timezone">;

/** The part of a finished run that answers to clicks. The address is its only state. */
export function RunExplorer({ run, unit }: { run: Explored; unit?: "row" }): ReactNode {
  const { stage, tabs, tab, range } = resolveSelection(run, useSearchParams());
  return (
    <>
      <Chain>
        {run.stages.map((item) => (
          <ChainItem key={item.id}>
            <SelectionLink
              change={{ stage: item.id, evidence: null }}
              reveal="stage"
              aria-current={item === stage ? "step" : undefined}
              className="group ring-ink block h-full rounded-xl outline-offset-3 aria-[current]:ring-2"
            >
              <StageCard id={item.id} stage={item} />
            </SelectionLink>
          </ChainItem>
        ))}
      </Chain>
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]">
        {stage && <StagePanel runId={run.id} stage={stage} tabs={tabs} selected={tab} timezone={run.timezone} />}
        <div className="flex min-w-0 flex-col gap-4">
          <OffsetMap map={run.offsetMap} selected={range} records={run.records} timezone={run.timezone} unit={unit} />
          <TimelineCard bins={run.timeline} unit={unit} timezone={run.timezone} />
        </div>
      </div>
    </>
  );
}
