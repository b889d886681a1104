import type { Metadata } from "next";
import type { ReactNode } from "react";
import { Link2, SearchX, Siren } from "lucide-react";
import { requestContext, requestReader } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { ImportButton } from "@/components/export/import-button";
import { IncidentFilters } from "@/components/incident/incident-filters";
import { Page } from "@/components/shell/page";
import { incidentPath, incidentsPath } from "@/components/shell/paths";
import { Time } from "@/components/shell/time";
import { Badge } from "@/components/ui/badge";
import { ActionLabel, ButtonLink } from "@/components/ui/button-look";
import { EmptyCard } from "@/components/ui/card";
import { Link } from "@/components/ui/link";
import { Notice } from "@/components/ui/tone";
import { IncidentStatusBadge, StandingBadge } from "@/components/verdict/badges";
import { listIncidents } from "@/lib/incidents/verbs/read";
import { INCIDENT_STATUSES } from "@/lib/model/briefing";
import type { IncidentSummary } from "@/lib/model/incident";
import type { ServiceContext } from "@/lib/service/context";
import { isServiceError } from "@/lib/service/errors";
import { listPipelines } from "@/lib/watch/verbs/pipelines";
import { listed, plural } from "@/lib/wording/count";

const PAGE_SIZE = 20;

export const metadata: Metadata = { title: "Incidents" };

/** A search that is refused, such as one that is too long, is explained beside the form. */
async function search(
  ctx: ServiceContext,
  input: object,
): Promise<{ found: IncidentSummary[]; refusal: string | null }> {
  try {
    // One more than fits tells whether there is another page.
    return { found: await listIncidents(ctx, { ...input, limit: PAGE_SIZE + 1 }), refusal: null };
  } catch (error) {
    if (isServiceError(error) && error.code === "invalid") return { found: [], refusal: error.message };
    throw error;
  }
}

export default async function Incidents({ searchParams }: PageProps): Promise<ReactNode> {
  const query = await searchParams;
  const first = (name: string): string | undefined => [query[name]].flat()[0] || undefined;
  const input = {
    search: first("search"),
    status: first("status"),
    pipeline: first("pipeline"),
    before: first("before"),
  };
  const ctx = await orNotFound(requestContext());
  const { found, refusal } = await orNotFound(search(ctx, input));
  const incidents = found.slice(0, PAGE_SIZE);
  const filter = {
    search: input.search ?? "",
    status: INCIDENT_STATUSES.find((status) => status === input.status) ?? null,
    pipeline: input.pipeline ?? null,
  };
  const pipelines = (await listPipelines(ctx)).map(({ id }) => id);
  const olderCursor = found.length > PAGE_SIZE ? (incidents.at(-1)?.id ?? null) : null;
  const isFirstPage = input.before === undefined;
  const { mayChange } = await requestReader();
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
            <ButtonLink href="/shares" icon={Link2}>
              <ActionLabel>Share links</ActionLabel>
            </ButtonLink>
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
      {incidents.length === 0 && refusal === null && (narrowed ? <NoMatch /> : <NoIncidents mayChange={mayChange} />)}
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
  const action = <ButtonLink href={incidentsPath()}>Show all incidents</ButtonLink>;
  return (
    <EmptyCard icon={SearchX} title="No incident matches" action={action}>
      Try fewer words, or another status or pipeline. Every word must be in the title, the owner, a pipeline or a note.
    </EmptyCard>
  );
}

function NoIncidents({ mayChange }: { mayChange: boolean }): ReactNode {
  return (
    <EmptyCard icon={Siren} title="No incidents yet" next={{ href: "/", label: "See all pipelines" }}>
      {mayChange
        ? "Investigate a pipeline, then choose Open incident on the run's page. Its later runs and your notes gather here."
        : "They appear here when an investigator opens one. Until then, each pipeline shows its latest check."}
    </EmptyCard>
  );
}
