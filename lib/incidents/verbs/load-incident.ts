import { briefingSchema, type Briefing } from "@/lib/model/briefing";
import type { IncidentEvent, IncidentHeader } from "@/lib/model/incident";
import type { Run } from "@/lib/model/run";
import type { RunSummary } from "@/lib/model/run-state";
import { covers } from "@/lib/model/time";
import type { ServiceContext } from "@/lib/service/context";
import { resultsOf } from "@/lib/service/find";
import { plural } from "@/lib/wording/count";
import { briefingOf, briefingOfUnfinished, byGravity } from "../briefing";
import { periodsOf, type Period } from "../periods";

/** Everything stored of an incident, and where it stands. Each verb picks from it what its reader may have. */
export interface LoadedIncident {
  runs: RunSummary[];
  finished: Run[];
  events: IncidentEvent[];
  /** The gravest first. */
  periods: Period[];
  /** Null where the gravest period has no finished run. */
  lead: Period | null;
  leadRunId: string;
  briefing: Briefing;
}

export async function loadIncident(ctx: ServiceContext, header: IncidentHeader): Promise<LoadedIncident> {
  const runs = await ctx.store.incidents.runs(header.id);
  const events = await ctx.store.incidents.events(header.id);
  const finished = await resultsOf(ctx, runs);

  const recorded = new Set(runs.filter((run) => run.recorded).map(({ id }) => id));
  // A pipeline of another installation may only share its name with one here.
  const impactOf = ({ id, pipeline }: Pick<Run, "id" | "pipeline">) =>
    recorded.has(id) ? undefined : ctx.config.pipelines.get(pipeline)?.impact;
  const now = new Date();
  const checked = periodsOf(finished).map((period) => ({
    id: period.run.id,
    period,
    briefing: briefingOf(period, impactOf(period.run) ?? period.run.impact, now),
  }));
  // A window that was asked about and never answered keeps the incident from looking clear.
  const unanswered = runs
    .filter((run, index) => ![...finished, ...runs.slice(index + 1)].some((other) => covers(other, run)))
    .filter(({ status }) => status !== "finished")
    .map((run) => ({ id: run.id, period: null, briefing: briefingOfUnfinished(run, impactOf(run)) }));
  const [lead, ...others] = [...checked, ...unanswered].sort((a, b) => byGravity(a.briefing, b.briefing));
  if (!lead) throw new Error(`The incident ${header.id} has no run.`);
  const leadRunId = lead.id;
  // The headline is all that a list or a chat shows.
  const elsewhere = (figure: "missing" | "recovered", verb: string): string => {
    const pipelines = others.filter((other) => (other.briefing.figures?.[figure] ?? 0) > 0).length;
    return pipelines > 0 ? ` More ${verb} in ${plural(pipelines, "other pipeline")}.` : "";
  };
  const more =
    lead.briefing.standing === "repaired"
      ? elsewhere("recovered", "were recovered")
      : elsewhere("missing", "are missing");
  const updates = events.filter(({ kind, audience }) => kind === "note" && audience === "everyone").reverse();
  // Parsing drops whatever the schema does not list.
  const briefing = briefingSchema.parse({
    ...lead.briefing,
    headline: lead.briefing.headline + more,
    checking: runs.some(({ status }) => status === "running"),
    recorded: recorded.has(leadRunId),
    otherPeriods: others.map((other) => other.briefing),
    incident: { ...header, updates },
  } satisfies Briefing);
  const periods = [lead, ...others].flatMap(({ period }) => period ?? []);
  return { runs, finished, events, periods, lead: lead.period, leadRunId, briefing };
}
