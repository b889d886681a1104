import type { ReactNode } from "react";
import { IfMayChange } from "@/components/shell/reader";
import { Notice } from "@/components/ui/tone";
import type { Progress, RunHeader } from "@/lib/model/run-state";
import { PartialChain } from "./partial-chain";
import { StatusCard } from "./status-card";

const WORDS = {
  cancelled: { title: "This run was cancelled", advice: "Run it again to get one." },
  interrupted: {
    title: "Rowtrace stopped before this run finished",
    advice: "Run it again while the logs still cover the window.",
  },
  failed: { title: "Rowtrace could not finish this run", advice: "Deal with the error below, then run it again." },
};

interface Props {
  header: RunHeader;
  status: keyof typeof WORDS;
  progress: Progress | null;
  error: string | null;
}

export function StoppedRun({ header, status, progress, error }: Props): ReactNode {
  return (
    <>
      <StatusCard header={header} status={status} title={WORDS[status].title}>
        <p className="text-muted text-[15px]">
          It has no verdict on the pipeline.{" "}
          <IfMayChange otherwise="Ask an investigator to run it again.">{WORDS[status].advice}</IfMayChange>
        </p>
        {error !== null && (
          <Notice tone={status === "failed" ? "bad" : "neutral"}>
            <span className="whitespace-pre-wrap">{error}</span>
          </Notice>
        )}
      </StatusCard>
      <PartialChain progress={progress} running={false} />
    </>
  );
}
