import { Braces } from "lucide-react";
import type { ReactNode } from "react";
import { runJsonPath } from "@/components/api/client";
import { Page } from "@/components/shell/page";
import { pipelinePath } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button-class";
import { Notice } from "@/components/ui/notice";
import type { RunState } from "@/lib/model/run-state";
import { FinishedRun } from "./finished-run";
import { LiveRun } from "./live-run";
import { RerunButton } from "./rerun-button";
import type { Query } from "./resolve-view";
import { StoppedRun } from "./stopped-run";

interface Props {
  state: RunState;
  query: Query;
  canRerun: boolean;
}

export function RunPage({ state, query, canRerun }: Props): ReactNode {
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
      <RunBody key={state.id} state={state} query={query} />
    </Page>
  );
}

function RunBody({ state, query }: Omit<Props, "canRerun">): ReactNode {
  if (state.status === "finished") return <FinishedRun run={state.run} query={query} />;
  const { status, progress, error, ...header } = state;
  if (status === "running") return <LiveRun header={header} initial={progress} />;
  return <StoppedRun header={header} status={status} progress={progress} error={error} />;
}
