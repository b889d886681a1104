import { wasRechecked } from "@/lib/incident/periods";
import { timelineOf } from "@/lib/incident/timeline";
import type { Incident } from "@/lib/model/incident";
import { requireDetail } from "../access";
import type { ServiceContext } from "../context";
import { dossierOf } from "./dossier";
import { findIncident } from "./find-incident";

export async function getIncident(ctx: ServiceContext, id: string): Promise<Incident> {
  await requireDetail(ctx, { kind: "incident", id });
  const header = await findIncident(ctx, id);
  const { runs, finished, events, periods, lead, leadRunId, briefing } = await dossierOf(ctx, header);
  return {
    ...header,
    briefing,
    leadRunId,
    runs,
    accounting: lead?.run.accounting ?? null,
    stillMissing: periods.flatMap(({ stillMissing }) => stillMissing),
    comparison: lead && wasRechecked(lead) ? lead.comparison : null,
    timeline: timelineOf(runs, finished, events),
  };
}
