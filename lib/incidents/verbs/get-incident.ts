import type { Incident } from "@/lib/model/incident";
import { requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { findIncident } from "@/lib/service/find";
import { wasRechecked } from "../periods";
import { timelineOf } from "../timeline";
import { loadIncident } from "./load-incident";

export async function getIncident(ctx: ServiceContext, id: string): Promise<Incident> {
  await requireDetail(ctx, { kind: "incident", id });
  const header = await findIncident(ctx, id);
  const { runs, finished, events, periods, lead, leadRunId, briefing } = await loadIncident(ctx, header);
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
