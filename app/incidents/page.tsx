import type { Metadata } from "next";
import type { ReactNode } from "react";
import { requestContext } from "@/app/_http/context";
import { orNotFound, type PageProps } from "@/app/_http/pages";
import { IncidentsPage } from "@/components/incident/incidents-page";
import { listIncidents } from "@/lib/incidents/verbs/list-incidents";
import { mayChange } from "@/lib/model/actor";
import type { IncidentSummary } from "@/lib/model/incident";
import { INCIDENT_STATUSES } from "@/lib/model/incident-status";
import { actorOf } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { isServiceError } from "@/lib/service/errors";
import { listPipelines } from "@/lib/watch/verbs/pipelines";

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
  return (
    <IncidentsPage
      incidents={found.slice(0, PAGE_SIZE)}
      filter={{
        search: input.search ?? "",
        status: INCIDENT_STATUSES.find((status) => status === input.status) ?? null,
        pipeline: input.pipeline ?? null,
      }}
      refusal={refusal}
      pipelines={(await listPipelines(ctx)).map(({ id }) => id)}
      olderCursor={found.length > PAGE_SIZE ? (found[PAGE_SIZE - 1]?.id ?? null) : null}
      isFirstPage={input.before === undefined}
      mayChange={mayChange(actorOf(ctx))}
    />
  );
}
