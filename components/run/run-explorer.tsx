"use client";

import { useSearchParams } from "next/navigation";
import type { ReactNode } from "react";
import { Chain, StageCard } from "@/components/chain/chain";
import { StagePanel } from "@/components/chain/stage-panel";
import { OffsetMap } from "@/components/offsets/offset-map";
import { TimelineCard } from "@/components/timeline/timeline-card";
import { SelectionLink } from "./navigation";
import { resolveSelection, type Explored } from "./selection";

/** The part of a finished run that answers to clicks. The address is its only state. */
export function RunExplorer({ run }: { run: Explored }): ReactNode {
  const { stage, tabs, tab, range } = resolveSelection(run, useSearchParams());
  return (
    <>
      <Chain
        links={run.stages.map((item) => ({
          ...item,
          card: (
            <SelectionLink
              change={{ stage: item.id, evidence: null }}
              reveal="stage"
              aria-current={item === stage ? "step" : undefined}
              className="group ring-ink block h-full rounded-xl outline-offset-3 aria-[current]:ring-2"
            >
              <StageCard id={item.id} stage={item} />
            </SelectionLink>
          ),
        }))}
      />
      <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[minmax(0,7fr)_minmax(0,5fr)]">
        {stage && <StagePanel run={run} stage={stage} tabs={tabs} selected={tab} />}
        <div className="flex min-w-0 flex-col gap-4">
          <OffsetMap run={run} selected={range} />
          <TimelineCard run={run} />
        </div>
      </div>
    </>
  );
}
