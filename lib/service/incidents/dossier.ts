import { briefingOf, briefingOfUnfinished, byGravity } from "@/lib/incident/briefing";
import { type Period, periodsOf } from "@/lib/incident/periods";
import { type Briefing, briefingSchema } from "@/lib/model/briefing";
import type { IncidentEvent, IncidentHeader } from "@/lib/model/incident";
import type { Run } from "@/lib/model/run";
import type { RunSummary } from "@/lib/model/run-state";
import type { ServiceContext } from "../context";
import { resultsOf } from "../find-run";

/** Everything stored of an incident, and where it stands. Each verb picks from it what its reader may have. */
export interface Dossier {
  runs: RunSummary[];
  finished: Run[];
  events: IncidentEvent[];
  /** Null until a run has finished. */
  lead: Period | null;
  leadRunId: string;
  briefing: Briefing;
}

export async function dossierOf(ctx: ServiceContext, header: IncidentHeader): Promise<Dossier> {
  const runs = await ctx.store.incidents.runs(header.id);
  const events = await ctx.store.incidents.events(header.id);
  const finished = await resultsOf(ctx, runs);
  const newest = runs.at(-1);
  if (!newest) throw new Error(`The incident ${header.id} has no run.`);

  const recorded = new Set(runs.filter((run) => run.recorded).map(({ id }) => id));
  // A pipeline of another installation may only share its name with one here.
  const impactOf = ({ id, pipeline }: Pick<Run, "id" | "pipeline">) =>
    recorded.has(id) ? undefined : ctx.config.pipelines.get(pipeline)?.impact;
  const now = new Date();
  const [lead, ...others] = periodsOf(finished)
    .map((period) => ({ period, briefing: briefingOf(period, impactOf(period.run) ?? period.run.impact, now) }))
    .sort((a, b) => byGravity(a.briefing, b.briefing));
  const leadRunId = lead?.period.run.id ?? newest.id;
  const updates = events.filter(({ kind, audience }) => kind === "note" && audience === "everyone").reverse();
  // Parsing drops whatever the schema does not list.
  const briefing = briefingSchema.parse({
    ...(lead?.briefing ?? briefingOfUnfinished(newest, impactOf(newest))),
    checking: runs.some(({ status }) => status === "running"),
    recorded: recorded.has(leadRunId),
    otherPeriods: others.map((other) => other.briefing),
    incident: { ...header, updates },
  } satisfies Briefing);
  return { runs, finished, events, lead: lead?.period ?? null, leadRunId, briefing };
}
