"use client";

import { useMutation } from "@tanstack/react-query";
import { useState, type ReactNode } from "react";
import { runJsonPath, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useLiveStatus } from "@/components/api/queries";
import { IfMayChange } from "@/components/shell/reader";
import { Button } from "@/components/ui/button";
import type { Progress, RunHeader } from "@/lib/model/run-state";
import { UnfinishedRun } from "./unfinished-run";

const POLL_MS = 500;

export function LiveRun({ header, initial }: { header: RunHeader; initial: Progress | null }): ReactNode {
  const live = useLiveStatus(header.id, POLL_MS);
  const cancel = useMutation({ mutationFn: () => send("POST", `${runJsonPath(header.id)}/cancel`) });
  // A finished run reports no progress. Its last one stays up while the verdict loads.
  const [progress, setProgress] = useState(initial);
  if (live.data?.progress && live.data.progress !== progress) setProgress(live.data.progress);

  const finished = live.data?.status === "finished";
  const percent = finished
    ? 100
    : Math.round((100 * (progress?.stepsDone ?? 0)) / Math.max(progress?.stepsTotal ?? 0, 1));
  return (
    <UnfinishedRun header={header} status="running" title={`Investigating ${header.pipeline}`} progress={progress}>
      <div className="flex items-center justify-between gap-4">
        <p role="status" className="text-muted text-[15px]">
          {finished ? "Opening the result" : (progress?.activity ?? "Starting")}
        </p>
        <IfMayChange>
          <Button
            busy={cancel.isPending || cancel.isSuccess}
            onClick={() => {
              cancel.mutate();
            }}
          >
            Cancel
          </Button>
        </IfMayChange>
      </div>
      <div role="progressbar" aria-label="Progress" aria-valuenow={percent} className="bg-info-wash h-3 rounded-full">
        <div
          className="bg-info h-full min-w-3 rounded-full motion-safe:transition-[width]"
          style={{ width: `${percent}%` }}
        />
      </div>
      <p className="text-muted text-xs">The run goes on if you leave. Its result will be at this address.</p>
      <ErrorNotice error={live.error ?? cancel.error} />
    </UnfinishedRun>
  );
}
