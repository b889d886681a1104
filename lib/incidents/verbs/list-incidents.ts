import { seesDetail } from "@/lib/model/actor";
import { distinct } from "@/lib/model/grouping";
import type { IncidentSummary } from "@/lib/model/incident";
import { INCIDENT_STATUSES } from "@/lib/model/incident-status";
import { requireMember } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { findIncident } from "@/lib/service/find";
import { fields, oneOf, pageLimit, parseInput, typedLine } from "@/lib/service/parse-input";
import { loadIncident } from "./load-incident";

export const incidentFilterSchema = fields("The list of incidents", {
  search: typedLine("the search", 200).default(""),
  status: oneOf("The status", INCIDENT_STATUSES).optional(),
  pipeline: typedLine("the pipeline", 200).optional(),
  before: typedLine("the incident to list from", 64).optional(),
  limit: pageLimit(100).default(25),
});

/** Newest first. */
export async function listIncidents(ctx: ServiceContext, input: unknown = {}): Promise<IncidentSummary[]> {
  const member = requireMember(ctx);
  const { search, before, ...filter } = parseInput(incidentFilterSchema, input);
  const headers = await ctx.store.incidents.list({
    ...filter,
    words: search.split(" ").filter(Boolean),
    allNotes: seesDetail(member),
    before: before ? await findIncident(ctx, before, "before") : undefined,
  });
  const summaries: IncidentSummary[] = [];
  // One at a time, since each holds its runs in memory.
  for (const header of headers) {
    const { runs, briefing } = await loadIncident(ctx, header);
    const { timezone, standing, headline } = briefing;
    const pipelines = distinct(runs.map(({ pipeline }) => pipeline));
    summaries.push({ ...header, pipelines, timezone, runCount: runs.length, standing, headline });
  }
  return summaries;
}
