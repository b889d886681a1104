import { Link2, SearchX, Siren } from "lucide-react";
import type { ReactNode } from "react";
import { StandingBadge } from "@/components/briefing/standing-badge";
import { ImportButton } from "@/components/export/import-button";
import { Page } from "@/components/shell/page";
import { incidentPath } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import { Badge } from "@/components/ui/badge";
import { ActionLabel, buttonClass } from "@/components/ui/button-look";
import { Card, EmptyState } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/tone";
import { IncidentStatusBadge } from "@/components/verdict/badges";
import type { IncidentSummary } from "@/lib/model/incident";
import { listed, plural } from "@/lib/wording/count";
import { IncidentFilters } from "./incident-filters";
import { incidentsPath, type IncidentFilter } from "./paths";

interface Props {
  incidents: IncidentSummary[];
  filter: IncidentFilter;
  /** Why the filter was refused, if it was. */
  refusal: string | null;
  pipelines: string[];
  /** Where the next page starts, if there is one. */
  olderCursor: string | null;
  isFirstPage: boolean;
  mayChange: boolean;
}

export function IncidentsPage(props: Props): ReactNode {
  const { incidents, filter, refusal, pipelines, olderCursor, isFirstPage, mayChange } = props;
  const narrowed = !isFirstPage || incidentsPath(filter) !== incidentsPath();
  return (
    <Page trail={[{ label: "Incidents" }]}>
      <div className="flex items-start justify-between gap-4 py-1">
        <div>
          <h1 className="text-2xl font-bold tracking-tight">Incidents</h1>
          <p className="text-muted mt-1">Newest first, each with what its runs show.</p>
        </div>
        {mayChange && (
          <div className="flex shrink-0 gap-2">
            <Link href="/shares" className={buttonClass()}>
              <Link2 aria-hidden />
              <ActionLabel>Share links</ActionLabel>
            </Link>
            <ImportButton />
          </div>
        )}
      </div>
      {(narrowed || refusal !== null || incidents.length > 0) && (
        <IncidentFilters filter={filter} pipelines={pipelines} />
      )}
      {refusal !== null && (
        <Notice tone="bad" alert>
          {refusal}
        </Notice>
      )}
      {incidents.length > 0 && (
        <ul aria-label="Incidents" className="bg-card divide-y overflow-hidden rounded-xl border">
          {incidents.map((incident) => (
            <IncidentRow key={incident.id} incident={incident} />
          ))}
        </ul>
      )}
      {incidents.length === 0 && refusal === null && (
        <Card>{narrowed ? <NoMatch /> : <NoIncidents mayChange={mayChange} />}</Card>
      )}
      <nav aria-label="Pages of incidents" className="text-muted flex empty:hidden">
        {!isFirstPage && (
          <Link href={incidentsPath(filter)} className="link">
            Newest incidents
          </Link>
        )}
        {olderCursor !== null && (
          <Link href={incidentsPath(filter, olderCursor)} className="link ml-auto">
            Older incidents
          </Link>
        )}
      </nav>
    </Page>
  );
}

function IncidentRow({ incident }: { incident: IncidentSummary }): ReactNode {
  const { id, title, status, standing, headline, pipelines, runCount, owner, timezone, nextUpdateAt } = incident;
  return (
    <li className="hover:bg-sunken relative flex justify-between gap-x-8 gap-y-2 p-4 wrap-anywhere max-md:flex-col sm:px-5">
      <div className="flex min-w-0 flex-col gap-1.5">
        <div className="flex flex-wrap items-center gap-2">
          <IncidentStatusBadge status={status} />
          <StandingBadge standing={standing} />
          {incident.imported && <Badge tone="info">Imported</Badge>}
        </div>
        <h2 className="text-base font-semibold">
          <Link href={incidentPath(id)} className="rounded-xs after:absolute after:inset-0">
            {title}
          </Link>
        </h2>
        <p className="text-muted">{headline}</p>
      </div>
      <div className="text-muted flex shrink-0 flex-col gap-1 text-xs md:w-72 md:text-right">
        <p>
          {listed(pipelines, 3)} · {plural(runCount, "run")} · {owner === null ? "no owner" : `owner: ${owner}`}
        </p>
        <p>
          Opened <Time at={incident.createdAt} zone={timezone} />
        </p>
        {nextUpdateAt !== null && status !== "resolved" && (
          <p>
            Next update <Time at={nextUpdateAt} zone={timezone} />
          </p>
        )}
      </div>
    </li>
  );
}

function NoMatch(): ReactNode {
  const action = (
    <Link href={incidentsPath()} className={buttonClass()}>
      Show all incidents
    </Link>
  );
  return (
    <EmptyState icon={SearchX} title="No incident matches" action={action}>
      Try fewer words, or another status or pipeline. Every word must be in the title, the owner, a pipeline or a note.
    </EmptyState>
  );
}

function NoIncidents({ mayChange }: { mayChange: boolean }): ReactNode {
  const action = (
    <Link href="/" className={buttonClass("primary")}>
      See all pipelines
    </Link>
  );
  return (
    <EmptyState icon={Siren} title="No incidents yet" action={action}>
      {mayChange
        ? "Investigate a pipeline, then choose Open incident on the run's page. Its later runs and your notes gather here."
        : "They appear here when an investigator opens one. Until then, each pipeline shows its latest check."}
    </EmptyState>
  );
}
