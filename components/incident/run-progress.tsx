"use client";

import type { ReactNode } from "react";
import { useLiveStatus } from "@/components/api/queries";
import { RunStatusBadge } from "@/components/run/run-status";
import { runPath } from "@/components/shell/paths";
import { Link } from "@/components/ui/link";

const POLL_MS = 500;

export function RunProgress({ runId }: { runId: string }): ReactNode {
  const { status = "running", progress } = useLiveStatus(runId, POLL_MS).data ?? {};
  const ended = status !== "running";
  const percent = ended ? 100 : Math.round((100 * (progress?.stepsDone ?? 0)) / Math.max(progress?.stepsTotal ?? 0, 1));
  return (
    <div className="bg-sunken flex flex-col gap-2.5 rounded-lg p-3">
      <div className="flex items-center gap-3">
        <RunStatusBadge status="running" />
        <p role="status" className="text-muted min-w-0 flex-1 truncate">
          {ended ? "Loading the result" : (progress?.activity ?? "Starting")}
        </p>
        <Link href={runPath(runId)} className="link text-muted shrink-0">
          Watch
        </Link>
      </div>
      <div role="progressbar" aria-label="Progress" aria-valuenow={percent} className="bg-info-wash h-2 rounded-full">
        <div
          className="bg-info h-full min-w-2 rounded-full motion-safe:transition-[width]"
          style={{ width: `${percent}%` }}
        />
      </div>
    </div>
  );
}
