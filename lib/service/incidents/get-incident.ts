import { compareRuns } from "@/lib/incident/compare";
import { baselineOf } from "@/lib/incident/periods";
import { timelineOf } from "@/lib/incident/timeline";
import type { Incident } from "@/lib/model/incident";
import { requireDetail } from "../access";
import type { ServiceContext } from "../context";
import { dossierOf } from "./dossier";
import { findIncident } from "./find-incident";

export async function getIncident(ctx: ServiceContext, id: string): Promise<Incident> {
  await requireDetail(ctx, { kind: "incident", id });
  const header = await findIncident(ctx, id);
  const { runs, finished, events, lead, leadRunId, briefing } = await dossierOf(ctx, header);
  const baseline = lead && baselineOf(lead);
  return {
    ...header,
    briefing,
    leadRunId,
    runs,
    comparison: baseline && compareRuns(baseline, lead.run),
    timeline: timelineOf(runs, finished, events),
  };
}
