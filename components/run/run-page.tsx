import { Braces, Siren } from "lucide-react";
import type { ReactNode } from "react";
import { runJsonPath } from "@/components/api/client";
import { ComparisonCard } from "@/components/comparison/comparison-card";
import { KeepCurrent } from "@/components/incident/keep-current";
import { OpenIncidentButton } from "@/components/incident/open-incident-button";
import { SubjectActions } from "@/components/share/subject-actions";
import { Page } from "@/components/shell/page";
import { pipelinePath, subjectPath, type Query } from "@/components/shell/paths";
import type { Reader } from "@/components/shell/reader";
import { buttonClass } from "@/components/ui/button-look";
import { Anchor, Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/tone";
import type { Comparison, RunLinks } from "@/lib/model/incident";
import type { LiveStatus, RunState } from "@/lib/model/run-state";
import { FinishedRun } from "./finished-run";
import { LiveRun } from "./live-run";
import { RerunButton } from "./rerun-button";
import { StoppedRun } from "./unfinished-run";

interface Props {
  state: RunState;
  query: Query;
  reader: Reader;
  publicUrl: string | null;
  canRerun: boolean;
  incident: RunLinks["incident"];
  /** With the run that this one repeats. */
  comparison: Comparison | null;
}

// It never changes, so asking for it only finds out that the link is gone.
const FINISHED: LiveStatus = { status: "finished", progress: null };

export function RunPage(props: Props): ReactNode {
  const { state, reader, incident } = props;
  const trail = [
    { label: state.pipeline, href: reader.member ? pipelinePath(state.pipeline) : undefined },
    { label: state.recorded ? "Recorded run" : "Run" },
  ];
  return (
    <Page trail={trail} actions={<Actions key={state.id} {...props} />}>
      {!reader.member && state.status === "finished" && (
        <KeepCurrent path={`${runJsonPath(state.id)}/status`} shown={FINISHED} running={false} />
      )}
      {incident && (
        <Notice tone="neutral">
          <Siren aria-hidden className="mr-1.5 -mt-0.5 inline size-4" />
          Part of the incident{" "}
          <Link href={subjectPath({ kind: "incident", id: incident.id }, reader)} className="link font-semibold">
            {incident.title}
          </Link>
        </Notice>
      )}
      {state.recorded && (
        <Notice tone="info">
          <strong className="font-semibold">Recorded run.</strong> It was made elsewhere and imported, so it says
          nothing about your own systems.
        </Notice>
      )}
      <RunBody key={state.id} {...props} />
    </Page>
  );
}

function Actions({ state: { id, status, timezone }, reader, publicUrl, canRerun, incident }: Props): ReactNode {
  const finished = status === "finished";
  return (
    <>
      {finished && (
        <Anchor href={runJsonPath(id)} className={`${buttonClass()} max-sm:hidden`}>
          <Braces aria-hidden />
          JSON
        </Anchor>
      )}
      <SubjectActions
        subject={{ kind: "run", id }}
        reader={reader}
        publicUrl={publicUrl}
        timezone={timezone}
        exportable={finished}
      />
      {reader.mayChange && !incident && <OpenIncidentButton runId={id} />}
      {canRerun && status !== "running" && <RerunButton id={id} />}
    </>
  );
}

function RunBody({ state, query, reader, comparison }: Props): ReactNode {
  if (state.status === "finished") {
    return (
      <FinishedRun run={state.run} query={query}>
        {comparison && (
          // A share link may not reach the earlier run.
          <ComparisonCard comparison={comparison} timezone={state.timezone} linked={reader.member ? ["before"] : []} />
        )}
      </FinishedRun>
    );
  }
  const { status, progress, error, ...header } = state;
  if (status === "running") return <LiveRun header={header} initial={progress} />;
  return <StoppedRun header={header} status={status} progress={progress} error={error} />;
}
