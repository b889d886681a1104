"use client";

import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import { runJsonPath, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useChange, useLiveStatus } from "@/components/api/queries";
import { runPath } from "@/components/shell/paths";
import { Button } from "@/components/ui/button";
import { Link } from "@/components/ui/link";
import { RunStatusBadge } from "@/components/verdict/badges";

/** Stays on the incident, which takes in the new run and shows its progress. */
export function RunAgain({ runId, running }: { runId: string; running: boolean }): ReactNode {
  const { send: rerun, busy, error } = useChange(() => send("POST", `${runJsonPath(runId)}/rerun`));
  return (
    <>
      <Button
        variant="primary"
        icon={RotateCw}
        title="Investigate the same window again, and compare the two."
        busy={busy || running}
        onClick={rerun}
      >
        Run again
      </Button>
      {error && (
        <div className="w-full">
          <ErrorNotice error={error} />
        </div>
      )}
    </>
  );
}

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
