import type { ReactNode } from "react";
import { TimeWindow } from "@/components/shell/time";
import { Card } from "@/components/ui/card";
import type { RunHeader } from "@/lib/model/run-state";
import { RunStatusBadge, type UnfinishedStatus } from "./run-status";

interface Props {
  header: RunHeader;
  status: UnfinishedStatus;
  title: string;
  children: ReactNode;
}

/** Stands where the verdict would. */
export function StatusCard({ header, status, title, children }: Props): ReactNode {
  return (
    <Card aria-label="Run status" className="flex flex-col gap-2.5 wrap-anywhere">
      <div className="text-muted flex flex-wrap items-center gap-x-3 gap-y-1.5">
        <RunStatusBadge status={status} />
        <span>
          <TimeWindow window={header.window} zone={header.timezone} />
        </span>
      </div>
      <h1 className="text-xl leading-tight font-bold tracking-tight sm:text-2xl">{title}</h1>
      {children}
    </Card>
  );
}
