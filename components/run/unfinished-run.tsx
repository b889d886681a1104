import type { ReactNode } from "react";
import { Chain, FindingItem, StageCard } from "@/components/chain/chain";
import { IfMayChange } from "@/components/shell/reader";
import { TimeWindow } from "@/components/shell/time";
import { Card, CardHeading } from "@/components/ui/card";
import { Notice } from "@/components/ui/tone";
import { RunStatusBadge } from "@/components/verdict/badges";
import type { Progress, RunState } from "@/lib/model/run-state";

export type Unfinished = Exclude<RunState, { status: "finished" }>;

interface Props {
  run: Unfinished;
  title: string;
  progress: Progress | null;
  children: ReactNode;
}

/** A run's status stands where the verdict would, over the stages that it got through. */
export function UnfinishedRun({ run: { status, window, timezone }, title, progress, children }: Props): ReactNode {
  return (
    <>
      <Card aria-label="Run status" className="flex flex-col gap-2.5 wrap-anywhere">
        <div className="text-muted flex flex-wrap items-center gap-x-3 gap-y-1.5">
          <RunStatusBadge status={status} />
          <span>
            <TimeWindow window={window} zone={timezone} />
          </span>
        </div>
        <h1 className="text-xl leading-tight font-bold tracking-tight sm:text-2xl">{title}</h1>
        {children}
      </Card>
      <PartialChain progress={progress} running={status === "running"} />
    </>
  );
}

/** The stages of a run that has no verdict, with whatever they have found. */
function PartialChain({ progress, running }: { progress: Progress | null; running: boolean }): ReactNode {
  if (!progress) return null;
  const findings = progress.stages
    .flatMap(({ result }) => result?.findings ?? [])
    .filter((finding) => finding.effect !== "info");
  return (
    <>
      <Chain
        links={progress.stages.map(({ id, result }) => ({
          id,
          after: result?.after,
          card: <StageCard id={id} stage={result} running={running} />,
        }))}
      />
      {findings.length > 0 && (
        <Card>
          <CardHeading aside="Evidence is kept only with a finished run">
            {running ? "Found so far" : "Found before it stopped"}
          </CardHeading>
          <ul>
            {findings.map((finding, index) => (
              <FindingItem key={index} finding={finding} />
            ))}
          </ul>
        </Card>
      )}
    </>
  );
}

const WORDS = {
  cancelled: { title: "This run was cancelled", advice: "Run it again to get one." },
  interrupted: {
    title: "Rowtrace stopped before this run finished",
    advice: "Run it again while the logs still cover the window.",
  },
  failed: { title: "Rowtrace could not finish this run", advice: "Deal with the error below, then run it again." },
};

export function StoppedRun({ run, status }: { run: Unfinished; status: keyof typeof WORDS }): ReactNode {
  const { progress, error } = run;
  return (
    <UnfinishedRun run={run} title={WORDS[status].title} progress={progress}>
      <p className="text-muted text-[15px]">
        It has no verdict on the pipeline.{" "}
        <IfMayChange otherwise="Ask an investigator to run it again.">{WORDS[status].advice}</IfMayChange>
      </p>
      {error !== null && (
        <Notice tone={status === "failed" ? "bad" : "neutral"}>
          <span className="whitespace-pre-wrap">{error}</span>
        </Notice>
      )}
    </UnfinishedRun>
  );
}
