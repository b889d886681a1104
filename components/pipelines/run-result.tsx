import type { ReactNode } from "react";
import { RunningActivity } from "@/components/api/polling";
import { MiniChain } from "@/components/chain/chain";
import { runPath } from "@/components/shell/paths";
import { Time, TimeWindow } from "@/components/shell/time";
import { Link } from "@/components/ui/link";
import { Prose } from "@/components/ui/prose";
import { RunBadges } from "@/components/verdict/badges";
import type { RunSummary } from "@/lib/model/run-state";

/** One run in a list. The link's box is stretched over the whole of it, so a click anywhere opens the run. */
export function RunResult({ run }: { run: RunSummary }): ReactNode {
  return (
    <div className="hover:bg-sunken relative -m-2 flex min-w-0 flex-col gap-2 rounded-lg p-2 wrap-anywhere">
      <div className="text-muted flex flex-wrap items-center gap-x-2 gap-y-1 text-xs">
        <RunBadges run={run} />
        <span>
          <TimeWindow window={run.window} zone={run.timezone} /> · run{" "}
          <Time at={run.startedAt} zone={run.timezone} bare />
        </span>
      </div>
      <Link href={runPath(run.id)} className="w-fit rounded-xs text-[15px] font-semibold after:absolute after:inset-0">
        <Sentence run={run} />
      </Link>
      {run.result && <MiniChain stages={run.result.stages} />}
    </div>
  );
}

function Sentence({ run }: { run: RunSummary }): ReactNode {
  if (run.result) return <Prose text={run.result.headline} />;
  return run.status === "running" ? <RunningActivity id={run.id} /> : "This run stopped before it had a verdict.";
}
