import { z } from "zod";
import { distinct } from "@/lib/model/grouping";
import { INCIDENT_LIMITS, type Incident } from "@/lib/model/incident";
import type { RunSummary } from "@/lib/model/run-state";
import { audit, requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun, unlessPruned } from "@/lib/service/find";
import { fields, parseInput } from "@/lib/service/parse-input";
import { newId } from "@/lib/store/ids";
import { clip } from "@/lib/wording/count";
import { formatWindow } from "@/lib/wording/time";
import { getIncident } from "./get-incident";
import { eventBy, incidentChangeSchema, nextUpdateIn, runIdSchema } from "./incident-input";

const RUNS = 'List the runs that it gathers, as in "runs": ["w7jthbye25qvjfy6"].';

export const newIncidentSchema = fields("An incident", {
  runs: z.array(runIdSchema, RUNS).min(1, RUNS).max(INCIDENT_LIMITS.runs, `List at most ${INCIDENT_LIMITS.runs} runs.`),
  ...incidentChangeSchema.shape,
});

/** The runs that a run repeats come along, so that the incident has the loss as well as its repair. */
export async function withUnfiledAncestors(ctx: ServiceContext, ids: string[]): Promise<string[]> {
  const gathered = [...ids];
  for (const id of ids) {
    for (const earlier of await ctx.store.runs.ancestors(id)) {
      if (!(await ctx.store.incidents.holding(earlier.id))) gathered.push(earlier.id);
    }
  }
  return distinct(gathered);
}

export const alreadyFiled = (runId: string, field: string): ServiceError =>
  new ServiceError("conflict", `The run "${runId}" is in another incident. Take it out of that one first.`, field);

const titleFor = ({ pipeline, window, timezone }: RunSummary): string =>
  clip(`${pipeline}, ${formatWindow(window, timezone)}`, INCIDENT_LIMITS.titleLength);

export async function openIncident(ctx: ServiceContext, raw: unknown): Promise<Incident> {
  const member = requireInvestigator(ctx);
  const input = parseInput(newIncidentSchema, raw);
  const [first] = await Promise.all(input.runs.map((id) => findRun(ctx, id, "runs")));
  if (!first) throw new ServiceError("invalid", RUNS, "runs");
  const opened = eventBy(member, "opened", "Opened the incident.");
  const header = {
    id: newId(),
    title: input.title ?? titleFor(first),
    status: input.status ?? "open",
    owner: input.owner || null,
    nextUpdateAt: nextUpdateIn(input, first.timezone, new Date(opened.at)) ?? null,
    createdAt: opened.at,
    updatedAt: opened.at,
    imported: false,
  };
  const runIds = await withUnfiledAncestors(ctx, input.runs);
  const stored = ctx.store.incidents.create(header, runIds, opened, (runId) => alreadyFiled(runId, "runs"));
  await unlessPruned(ctx, runIds, "runs", stored);
  await audit(ctx, "incident.open", { kind: "incident", id: header.id });
  return getIncident(ctx, header.id);
}
