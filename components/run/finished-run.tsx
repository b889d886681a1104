import type { ReactNode } from "react";
import { FailoverCard } from "@/components/failover/failover-card";
import { JourneysView } from "@/components/journeys/journeys-view";
import { abridged } from "@/components/offsets/abridge";
import { PlanView } from "@/components/plan/plan-view";
import { TriageView } from "@/components/triage/triage-view";
import { VerdictCard } from "@/components/verdict/verdict-card";
import type { Run } from "@/lib/model/run";
import type { Query } from "../shell/paths";
import { resolveView } from "./resolve-view";
import { RunExplorer } from "./run-explorer";
import { ViewTabs } from "./view-tabs";
import type { RunView } from "./views";

interface Props {
  run: Run;
  query: Query;
  /** Shown between the verdict and the views. */
  children?: ReactNode;
}

export function FinishedRun({ run, query, children }: Props): ReactNode {
  const view = resolveView(run, query);
  return (
    <>
      <VerdictCard run={run} />
      {run.failover && <FailoverCard failover={run.failover} headline={run.verdict.headline} />}
      {children}
      <ViewTabs run={run} selected={view.name} />
      <View run={run} view={view} />
    </>
  );
}

function View({ run, view }: { run: Run; view: RunView }): ReactNode {
  switch (view.name) {
    case "plan":
      return <PlanView run={run} plan={view.plan} />;
    case "dead-letters":
      return <TriageView run={run} triage={view.triage} />;
    case "ids":
      return <JourneysView runId={run.id} timezone={run.timezone} unit={run.unit} page={view.page} sort={view.sort} />;
    case "diagnosis": {
      // Whatever the explorer is given goes to the browser, and the journeys and the plan can be tens of megabytes.
      const { id, verdict, stages, evidence, records, timeline, timezone } = run;
      const offsetMap = abridged(run.offsetMap);
      return (
        <RunExplorer run={{ id, verdict, stages, evidence, offsetMap, records, timeline, timezone }} unit={run.unit} />
      );
    }
  }
}
