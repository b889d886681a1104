import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Workflow } from "lucide-react";
import { requestContext, requestReader } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { inputIn } from "@/components/health/filter";
import { HealthTable } from "@/components/health/health-table";
import { HistoryStrip } from "@/components/pipelines/history-strip";
import { markOfRun } from "@/components/pipelines/marks";
import { DoctorLink } from "@/components/pipelines/pipeline-parts";
import { RunResult } from "@/components/pipelines/run-result";
import { Page } from "@/components/shell/page";
import { firstOf, pipelinePath } from "@/components/shell/paths";
import { ButtonLink } from "@/components/ui/button-look";
import { EmptyCard } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import type { PipelineSummary } from "@/lib/model/run-state";
import { listUnconfigured } from "@/lib/watch/verbs/pipelines";
import { PATIENCE_MS, readStatus } from "@/lib/watch/verbs/status";

// A layout's title template does not reach the page beside it.
export const metadata: Metadata = { title: "Pipelines · Rowtrace" };

export default async function Home({ searchParams }: PageProps): Promise<ReactNode> {
  const [ctx, query] = [await requestContext(), await searchParams];
  const status = await orNotFound(
    readStatus(
      ctx,
      inputIn((name) => firstOf(query, name)),
      PATIENCE_MS.page,
    ),
  );
  const others = await listUnconfigured(ctx);
  const { mayChange } = await requestReader();
  const hasLive = ctx.config.pipelines.size > 0 || status.warnings.length > 0;
  const Heading = hasLive ? "h2" : "h1";
  return (
    <Page>
      {hasLive && <HealthTable first={status} actions={mayChange && <DoctorLink />} />}
      {others.length > 0 && (
        <>
          <Heading className="text-lg font-bold tracking-tight">Pipelines with stored runs only</Heading>
          <ul aria-label="Pipelines with stored runs only" className="bg-card divide-y rounded-xl border">
            {others.map((pipeline) => (
              <Unconfigured key={pipeline.id} pipeline={pipeline} mayChange={mayChange} />
            ))}
          </ul>
        </>
      )}
      {!hasLive && others.length === 0 && (
        <EmptyCard icon={Workflow} title="No pipelines yet" heading="h1">
          {mayChange ? (
            <>
              Run <code>rowtrace init</code>, or describe one under <code>pipelines</code> in <code>rowtrace.yaml</code>{" "}
              as <code>docs/clickhouse.md</code> shows. A server that was started with no config has to be started
              again.
            </>
          ) : (
            "They appear here once whoever runs Rowtrace has described them."
          )}
        </EmptyCard>
      )}
    </Page>
  );
}

function Unconfigured({ pipeline, mayChange }: { pipeline: PipelineSummary; mayChange: boolean }): ReactNode {
  const { id, latest, recentRuns, timezone } = pipeline;
  return (
    <li className="grid grid-cols-1 items-center gap-x-8 gap-y-4 p-4 sm:px-5 md:grid-cols-[minmax(0,1fr)_minmax(0,2.5fr)_7rem]">
      <div className="flex flex-col gap-1.5 self-start">
        <h2 className="text-base font-semibold wrap-anywhere">
          <Link href={pipelinePath(id)} className="rounded-xs hover:underline">
            {id}
          </Link>
        </h2>
        {mayChange && (
          <p className="text-muted text-xs">
            {latest?.recorded
              ? "Recorded on other servers. Open the result to see its evidence."
              : "Not in the config, so it cannot be run."}
          </p>
        )}
      </div>
      <div className="flex min-w-0 flex-col gap-3">
        {latest && <RunResult run={latest} />}
        {recentRuns.length > 1 && <HistoryStrip noun="run" marks={recentRuns.map(markOfRun)} zone={timezone} />}
      </div>
      <ButtonLink href={pipelinePath(id)}>Past runs</ButtonLink>
    </li>
  );
}
