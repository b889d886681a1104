import type { ReactNode } from "react";
import { FailoverCard } from "@/components/failover/failover-card";
import { JourneysView } from "@/components/journeys/journeys-view";
import { abridged } from "@/components/offsets/abridge";
import { PlanView } from "@/components/plan/plan-view";
import type { Query } from "@/components/shell/paths";
import { TriageView } from "@/components/triage/triage-view";
import { Link } from "@/components/ui/link";
import { VerdictCard } from "@/components/verdict/verdict-card";
import {
  DEFAULT_JOURNEY_LIMIT,
  JOURNEY_COLUMNS,
  JOURNEY_GROUPS,
  pageOfJourneys,
  type JourneySort,
} from "@/lib/model/journey";
import type { Run } from "@/lib/model/run";
import { formatCount } from "@/lib/wording/count";
import { RunExplorer } from "./run-explorer";
import { viewPath, type RunView } from "./views";

/** What the address selects. A value that the run does not have falls back, so a mangled link still opens. */
function resolveView({ plan, triage, journeys }: Run, query: Query): RunView {
  const first = (name: string): string => [query[name]].flat()[0] ?? "";
  const name = first("view");
  if (name === "plan" && plan) return { name, plan };
  if (name === "dead-letters" && triage) return { name, triage };
  if (name !== "ids" || !journeys) return { name: "diagnosis" };

  const bucket = JOURNEY_GROUPS.find((group) => group === first("bucket")) ?? null;
  const column = JOURNEY_COLUMNS.find((id) => id === first("sort"));
  const sort: JourneySort | null = column ? { column, order: first("order") === "desc" ? "desc" : "asc" } : null;
  const filter = { bucket, sort, search: first("search").trim(), limit: DEFAULT_JOURNEY_LIMIT };
  const page = pageOfJourneys(journeys, {
    ...filter,
    page: /^[1-9]\d*$/.test(first("page")) ? Number(first("page")) : 1,
  });
  return {
    name,
    sort,
    page: page.page > page.pages ? pageOfJourneys(journeys, { ...filter, page: page.pages }) : page,
  };
}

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
      const { id, verdict, stages, evidence, records, timeline, timezone, unit } = run;
      const offsetMap = abridged(run.offsetMap);
      return <RunExplorer run={{ id, verdict, stages, evidence, offsetMap, records, timeline, timezone, unit }} />;
    }
  }
}

/** Links and not a tab widget: the server renders each view, so that the page carries only what it shows. */
function ViewTabs({ run, selected }: { run: Run; selected: RunView["name"] }): ReactNode {
  const tabs = [
    { name: "diagnosis", label: "Diagnosis", has: true, count: undefined },
    { name: "plan", label: "Recovery plan", has: run.plan !== null, count: undefined },
    { name: "dead-letters", label: "Dead letters", has: run.triage !== null, count: run.triage?.records },
    { name: "ids", label: "Traced ids", has: run.journeys !== null, count: run.journeys?.length },
  ] as const;
  const shown = tabs.filter(({ has }) => has);
  if (shown.length === 1) return null;
  return (
    <nav id="views" aria-label="Views" className="-mt-1 flex scroll-mt-2 gap-x-3.5 border-b max-sm:text-xs sm:gap-x-6">
      {shown.map(({ name, label, count }) => (
        <Link
          key={name}
          href={viewPath(run.id, name)}
          scroll={false}
          aria-current={name === selected ? "page" : undefined}
          className="text-muted hover:text-ink aria-[current]:border-ink aria-[current]:text-ink -mb-px flex items-center gap-1.5 border-b-2 border-transparent py-3 text-center leading-tight font-semibold sm:py-2.5"
        >
          {label}
          {count !== undefined && (
            <span className="bg-neutral-wash text-neutral-ink rounded-full px-1.5 py-px text-xs max-sm:hidden">
              {formatCount(count)}
            </span>
          )}
        </Link>
      ))}
    </nav>
  );
}
