import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Workflow } from "lucide-react";
import { requestContext, requestReader } from "@/app/_http/context";
import { orNotFound } from "@/app/_http/pages";
import { KeepCurrent } from "@/components/api/polling";
import { HistoryStrip } from "@/components/pipelines/history-strip";
import { markOfRun } from "@/components/pipelines/marks";
import { DoctorLink, PipelineParts } from "@/components/pipelines/pipeline-parts";
import { RunResult } from "@/components/pipelines/run-result";
import { WatchSummary } from "@/components/pipelines/watch-summary";
import { Page } from "@/components/shell/page";
import { pipelinePath, runPath } from "@/components/shell/paths";
import { TimeWindow } from "@/components/shell/time";
import { ButtonLink } from "@/components/ui/button-look";
import { EmptyCard } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import type { PipelineSummary } from "@/lib/model/run-state";
import { listPipelines } from "@/lib/watch/verbs/pipelines";

// A layout's title template does not reach the page beside it.
export const metadata: Metadata = { title: "Pipelines · Rowtrace" };

export default async function Home(): Promise<ReactNode> {
  const pipelines = await orNotFound(requestContext().then(listPipelines));
  const { mayChange } = await requestReader();
  return (
    <Page>
      <div className="flex items-start justify-between gap-4 py-1">
        <div>
          <h1 className="text-2xl font-bold tracking-tight">Pipelines</h1>
          <p className="text-muted mt-1">Each with its recent history. A result speaks for its own window only.</p>
        </div>
        {mayChange && pipelines.some(({ configured }) => configured) && <DoctorLink />}
      </div>
      {/* A tab that is left open must not go on showing green. */}
      {pipelines.some(({ watch }) => watch) && (
        <KeepCurrent path="/api/v1/pipelines" shown={{ pipelines }} running={false} />
      )}
      {pipelines.length === 0 ? (
        <EmptyCard icon={Workflow} title="No pipelines yet">
          {mayChange ? (
            <>
              Run <code>rowtrace init</code>, or describe one under <code>pipelines</code> in <code>rowtrace.yaml</code>{" "}
              as <code>docs/clickhouse.md</code> shows. Then start the server again.
            </>
          ) : (
            "They appear here once whoever runs Rowtrace has described them."
          )}
        </EmptyCard>
      ) : (
        <ul aria-label="Pipelines" className="bg-card divide-y rounded-xl border">
          {pipelines.map((pipeline) => (
            <PipelineRow key={pipeline.id} pipeline={pipeline} mayChange={mayChange} />
          ))}
        </ul>
      )}
    </Page>
  );
}

function PipelineRow({ pipeline, mayChange }: { pipeline: PipelineSummary; mayChange: boolean }): ReactNode {
  const href = pipelinePath(pipeline.id);
  return (
    <li className="grid grid-cols-1 items-center gap-x-8 gap-y-4 p-4 sm:px-5 md:grid-cols-[minmax(0,1fr)_minmax(0,2.5fr)_7rem]">
      <div className="flex flex-col gap-1.5 self-start">
        <h2 className="text-base font-semibold wrap-anywhere">
          <Link href={href} className="rounded-xs hover:underline">
            {pipeline.id}
          </Link>
        </h2>
        <PipelineParts pipeline={pipeline} />
        {!pipeline.configured && mayChange && (
          <p className="text-muted text-xs">
            {pipeline.latest?.recorded
              ? "Recorded on other servers. Open the result to see its evidence."
              : "Not in the config, so it cannot be run."}
          </p>
        )}
      </div>
      <History pipeline={pipeline} />
      <ButtonLink href={href}>{pipeline.configured && mayChange ? "Investigate" : "Past runs"}</ButtonLink>
    </li>
  );
}

function History({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  const { watch, latest, recentRuns, timezone } = pipeline;
  const [own] = recentRuns;
  if (watch) {
    return (
      <div className="flex min-w-0 flex-col gap-1.5">
        <WatchSummary pipeline={pipeline} watch={watch} />
        {own && (
          <p className="text-muted text-xs">
            <Link href={runPath(own.id)} className="link">
              Latest run by a person
            </Link>
            , for <TimeWindow window={own.window} zone={own.timezone} />: {markOfRun(own).words}
          </p>
        )}
      </div>
    );
  }
  if (!latest) return <p className="text-muted">Not investigated yet.</p>;
  return (
    <div className="flex min-w-0 flex-col gap-3">
      <RunResult run={latest} />
      {recentRuns.length > 1 && <HistoryStrip noun="run" marks={recentRuns.map(markOfRun)} zone={timezone} />}
    </div>
  );
}
