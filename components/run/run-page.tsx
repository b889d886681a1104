import { Braces } from "lucide-react";
import type { ReactNode } from "react";
import { runJsonPath } from "@/components/api/client";
import { Page } from "@/components/shell/page";
import { pipelinePath } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button-class";
import { Notice } from "@/components/ui/notice";
import { VerdictCard } from "@/components/verdict/verdict-card";
import type { RunState } from "@/lib/model/run-state";
import { LiveRun } from "./live-run";
import { RerunButton } from "./rerun-button";
import { RunExplorer } from "./run-explorer";
import { StoppedRun } from "./stopped-run";

export function RunPage({ state, canRerun }: { state: RunState; canRerun: boolean }): ReactNode {
  const trail = [
    { label: state.pipeline, href: pipelinePath(state.pipeline) },
    { label: state.recorded ? "Recorded run" : "Run" },
  ];
  const actions = state.status !== "running" && (
    <>
      {state.status === "finished" && (
        <a href={runJsonPath(state.id)} className={buttonClass()}>
          <Braces aria-hidden />
          <span className="max-sm:sr-only">JSON</span>
        </a>
      )}
      {canRerun && <RerunButton key={state.id} id={state.id} />}
    </>
  );
  return (
    <Page trail={trail} actions={actions}>
      {state.recorded && (
        <Notice tone="info">
          <strong className="font-semibold">Recorded run.</strong> It was made elsewhere and loaded from a recording, so
          it says nothing about your own systems.
        </Notice>
      )}
      <RunBody key={state.id} state={state} />
    </Page>
  );
}

function RunBody({ state }: { state: RunState }): ReactNode {
  if (state.status === "finished") {
    return (
      <>
        <VerdictCard run={state.run} />
        <RunExplorer run={state.run} />
      </>
    );
  }
  const { status, progress, error, ...header } = state;
  if (status === "running") return <LiveRun header={header} initial={progress} />;
  return <StoppedRun header={header} status={status} progress={progress} error={error} />;
}
