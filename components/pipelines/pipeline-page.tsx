import { History } from "lucide-react";
import type { ReactNode } from "react";
import { RiskReviewCard } from "@/components/risks/risk-review-card";
import { Page } from "@/components/shell/page";
import { pipelinePath } from "@/components/shell/paths";
import { StartRunForm } from "@/components/start-run/start-run-form";
import { Card, CardHeading } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Link } from "@/components/ui/link";
import type { PipelineSummary, RunSummary } from "@/lib/model/run-state";
import { PipelineParts } from "./pipeline-parts";
import { RunResult } from "./run-result";
import { describeUpstream } from "./upstream-source";

interface Props {
  pipeline: PipelineSummary;
  runs: RunSummary[];
  /** Where the next page of runs starts, if there is one. */
  olderCursor: string | null;
  isFirstPage: boolean;
  mayChange: boolean;
}

export function PipelinePage(props: Props): ReactNode {
  const { pipeline } = props;
  return (
    <Page trail={[{ label: pipeline.id }]}>
      <div className="flex flex-col gap-2 py-1">
        <h1 className="text-2xl font-bold tracking-tight wrap-anywhere">{pipeline.id}</h1>
        <PipelineParts pipeline={pipeline} />
      </div>
      {props.mayChange ? <Workbench {...props} /> : <PastRuns {...props} />}
    </Page>
  );
}

/** The table's name may be left to the connector, so a consumer that writes to no index is what tells. */
const endsInTable = ({ consumer, index }: PipelineSummary): boolean => consumer !== null && index === undefined;

function Workbench(props: Props): ReactNode {
  const { pipeline } = props;
  return (
    <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-[28rem_minmax(0,1fr)]">
      <Card aria-label="New run">
        <CardHeading aside={pipeline.configured && "Read-only"}>New run</CardHeading>
        {pipeline.configured ? (
          <StartRunForm
            pipeline={pipeline.id}
            timezone={pipeline.timezone}
            hasIdentity={pipeline.hasIdentity}
            takesLog={pipeline.index !== undefined}
            source={pipeline.upstream && describeUpstream(pipeline.upstream)}
          />
        ) : (
          <p className="text-muted">
            This pipeline is not in the config, so it cannot be run: only its stored runs remain. To investigate it, add
            it to <code>rowtrace.yaml</code> and start the server again.
          </p>
        )}
      </Card>
      <div className="flex min-w-0 flex-col gap-4">
        {pipeline.configured && endsInTable(pipeline) && (
          <RiskReviewCard key={pipeline.id} pipeline={pipeline.id} timezone={pipeline.timezone} />
        )}
        <PastRuns {...props} />
      </div>
    </div>
  );
}

function PastRuns({ pipeline, runs, olderCursor, isFirstPage, mayChange }: Props): ReactNode {
  const path = pipelinePath(pipeline.id);
  return (
    <Card aria-label="Past runs">
      <CardHeading aside={runs.length > 1 && "Newest first"}>Past runs</CardHeading>
      {runs.length === 0 && (
        <EmptyState icon={History} heading="h3" title={isFirstPage ? "No runs yet" : "No older runs"}>
          {mayChange
            ? "Choose the window in which rows seem to be missing and start a run. Its result is kept here."
            : "Ask an investigator to check this pipeline. The result is kept here."}
        </EmptyState>
      )}
      <ul>
        {runs.map((run) => (
          <li key={run.id} className="border-t py-4 last:pb-0">
            <RunResult run={run} />
          </li>
        ))}
      </ul>
      <nav aria-label="Pages of runs" className="text-muted mt-4 flex border-t pt-4 empty:hidden">
        {!isFirstPage && (
          <Link href={path} className="link">
            Newest runs
          </Link>
        )}
        {olderCursor !== null && (
          <Link href={`${path}?before=${encodeURIComponent(olderCursor)}`} className="link ml-auto">
            Older runs
          </Link>
        )}
      </nav>
    </Card>
  );
}
