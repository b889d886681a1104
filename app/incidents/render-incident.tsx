import { cache, type ReactNode } from "react";
import { requestReader } from "@/app/_http/context";
import { mayRerun } from "@/app/runs/render-run";
import { BriefingPage } from "@/components/incident/briefing-page";
import { IncidentPage } from "@/components/incident/incident-page";
import type { Query } from "@/components/shell/paths";
import { getIncident, getIncidentBriefing } from "@/lib/incidents/verbs/read";
import { seesDetail } from "@/lib/model/actor";
import type { Briefing } from "@/lib/model/briefing";
import { actorOf } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";

const loadIncident = cache(getIncident);

/** Either verb reads all of the incident's runs, so the metadata and the page share one call. */
export const loadIncidentBriefing: (ctx: ServiceContext, id: string) => Promise<Briefing> = cache(async (ctx, id) =>
  seesDetail(actorOf(ctx)) ? (await loadIncident(ctx, id)).briefing : getIncidentBriefing(ctx, id),
);

export async function renderIncident(ctx: ServiceContext, id: string, query: Query): Promise<ReactNode> {
  const briefing = await loadIncidentBriefing(ctx, id);
  const reader = await requestReader();
  const detail = seesDetail(actorOf(ctx));
  if (!detail || query.view === "manager") {
    return <BriefingPage subject={{ kind: "incident", id }} briefing={briefing} reader={reader} preview={detail} />;
  }
  const incident = await loadIncident(ctx, id);
  const lead = incident.runs.find((run) => run.id === incident.leadRunId);
  return (
    <IncidentPage
      incident={incident}
      reader={reader}
      publicUrl={ctx.config.server?.publicUrl ?? null}
      canRerun={lead !== undefined && (await mayRerun(ctx, lead))}
    />
  );
}
