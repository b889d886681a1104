"use client";

import { useState, type ReactNode } from "react";
import { RotateCw } from "lucide-react";
import { runJsonPath, send } from "@/components/api/client";
import { ErrorNotice } from "@/components/api/error-notice";
import { useLiveStatus } from "@/components/api/polling";
import { useChange, useFinalChange } from "@/components/api/queries";
import { runPath } from "@/components/shell/paths";
import { IfMayChange } from "@/components/shell/reader";
import { Button } from "@/components/ui/button";
import { Link } from "@/components/ui/link";
import { RunStatusBadge } from "@/components/verdict/badges";
import type { Progress } from "@/lib/model/run-state";
import { UnfinishedRun, type Unfinished } from "./unfinished-run";

const POLL_MS = 500;

export function LiveRun({ run }: { run: Unfinished }): ReactNode {
  const live = useLiveStatus(run.id, POLL_MS);
  const cancel = useFinalChange(() => send("POST", `${runJsonPath(run.id)}/cancel`));
  // A finished run reports no progress. Its last one stays up while the verdict loads.
  const [progress, setProgress] = useState(run.progress);
  if (live.data?.progress && live.data.progress !== progress) setProgress(live.data.progress);

  const finished = live.data?.status === "finished";
  return (
    <UnfinishedRun run={run} title={`Investigating ${run.pipeline}`} progress={progress}>
      <div className="flex items-center justify-between gap-4">
        <p role="status" className="text-muted text-[15px]">
          {finished ? "Opening the result" : (progress?.activity ?? "Starting")}
        </p>
        <IfMayChange>
          <Button busy={cancel.busy} onClick={cancel.send}>
            Cancel
          </Button>
        </IfMayChange>
      </div>
      <ProgressBar progress={progress} done={finished} className="h-3 *:min-w-3" />
      <p className="text-muted text-xs">The run goes on if you leave. Its result will be at this address.</p>
      <ErrorNotice error={live.error ?? cancel.error} />
    </UnfinishedRun>
  );
}

function ProgressBar(props: { progress?: Progress | null; done: boolean; className: string }): ReactNode {
  const { stepsDone = 0, stepsTotal = 0 } = props.progress ?? {};
  const percent = props.done ? 100 : Math.round((100 * stepsDone) / Math.max(stepsTotal, 1));
  return (
    <div
      role="progressbar"
      aria-label="Progress"
      aria-valuenow={percent}
      className={`bg-info-wash rounded-full ${props.className}`}
    >
      <div className="bg-info h-full rounded-full motion-safe:transition-[width]" style={{ width: `${percent}%` }} />
    </div>
  );
}

export function RerunButton({ id }: { id: string }): ReactNode {
  const rerun = useFinalChange(
    () => send<{ id: string }>("POST", `${runJsonPath(id)}/rerun`),
    (started) => runPath(started.id),
  );
  return (
    <>
      <Button
        variant="primary"
        icon={RotateCw}
        title="Investigate the same window as a new run. This one stays as it is."
        busy={rerun.busy}
        onClick={rerun.send}
        label="Run again"
      />
      {rerun.error && (
        <div className="absolute top-full right-0 z-10 mt-2 w-72 rounded-lg shadow-lg">
          <ErrorNotice error={rerun.error} />
        </div>
      )}
    </>
  );
}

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

export function RunProgress({ runId }: { runId: string }): ReactNode {
  const { status = "running", progress } = useLiveStatus(runId, POLL_MS).data ?? {};
  const ended = status !== "running";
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
      <ProgressBar progress={progress} done={ended} className="h-2 *:min-w-2" />
    </div>
  );
}
