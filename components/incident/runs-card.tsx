import type { ReactNode } from "react";
import { RecordedBadge, RunStatusBadge } from "@/components/run/run-status";
import { runPath } from "@/components/shell/paths";
import { Time, TimeWindow } from "@/components/shell/time";
import { Card, CardHeading } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { OutcomeBadge } from "@/components/verdict/badges";
import type { Incident } from "@/lib/model/incident";
import { TakeOutButton } from "./confirm-button";

export function RunsCard({ incident: { id, runs }, mayChange }: { incident: Incident; mayChange: boolean }): ReactNode {
  return (
    <Card aria-label="Runs">
      <CardHeading aside={runs.length > 1 && "Newest first"}>Runs</CardHeading>
      <ul>
        {runs.toReversed().map((run) => (
          <li key={run.id} className="flex flex-col gap-1.5 border-t py-3 wrap-anywhere last:pb-0">
            <div className="flex flex-wrap items-center gap-2">
              {run.result && <OutcomeBadge outcome={run.result.outcome} />}
              {run.status !== "finished" && <RunStatusBadge status={run.status} />}
              {run.recorded && <RecordedBadge />}
              {mayChange && runs.length > 1 && <TakeOutButton incidentId={id} runId={run.id} />}
            </div>
            <Link href={runPath(run.id)} className="link w-fit font-medium">
              Run of <Time at={run.startedAt} zone={run.timezone} seconds />
            </Link>
            <p className="text-muted text-xs">
              {run.pipeline} · <TimeWindow window={run.window} zone={run.timezone} />
            </p>
          </li>
        ))}
      </ul>
      {mayChange && (
        <p className="text-muted mt-3 border-t pt-3 text-xs">
          To add another window or pipeline, choose Open incident on that run&apos;s page.
        </p>
      )}
    </Card>
  );
}
