import { Workflow } from "lucide-react";
import type { ReactNode } from "react";
import { Page } from "@/components/shell/page";
import { pipelinePath } from "@/components/shell/paths";
import { buttonClass } from "@/components/ui/button-class";
import { Card } from "@/components/ui/card";
import { EmptyState } from "@/components/ui/empty-state";
import { Link } from "@/components/ui/link";
import type { PipelineSummary } from "@/lib/model/run-state";
import { PipelineParts } from "./pipeline-parts";
import { RunResult } from "./run-result";

export function PipelinesPage({
  pipelines,
  mayChange,
}: {
  pipelines: PipelineSummary[];
  mayChange: boolean;
}): ReactNode {
  return (
    <Page>
      <div className="py-1">
        <h1 className="text-2xl font-bold tracking-tight">Pipelines</h1>
        <p className="text-muted mt-1">Each with its latest run. A result speaks for its own window only.</p>
      </div>
      {pipelines.length === 0 ? (
        <Card>
          <EmptyState icon={Workflow} title="No pipelines yet">
            {mayChange ? (
              <>
                Describe one under <code>pipelines</code> in <code>rowtrace.yaml</code>, as{" "}
                <code>docs/configuration.md</code> shows, and start the server again.
              </>
            ) : (
              "They appear here once whoever runs Rowtrace has described them."
            )}
          </EmptyState>
        </Card>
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
          <p className="text-muted text-xs">Not in the config, so it cannot be run.</p>
        )}
      </div>
      {pipeline.latest ? <RunResult run={pipeline.latest} /> : <p className="text-muted">Not investigated yet.</p>}
      <Link href={href} className={buttonClass()}>
        {pipeline.configured && mayChange ? "Investigate" : "Past runs"}
      </Link>
    </li>
  );
}
