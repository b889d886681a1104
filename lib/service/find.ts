import type { Config } from "@/lib/config/load";
import type { IncidentHeader } from "@/lib/model/incident";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Run } from "@/lib/model/run";
import type { RunSummary } from "@/lib/model/run-state";
import type { Subject } from "@/lib/model/share";
import { requireInvestigator } from "./access";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

export function findPipeline(config: Config, id: string): Pipeline {
  const pipeline = config.pipelines.get(id);
  if (pipeline) return pipeline;
  const known = [...config.pipelines.keys()].join(", ") || "none";
  throw new ServiceError("not-found", `There is no pipeline "${id}" in the config. It has: ${known}.`, "pipeline");
}

// For verbs that have checked the actor already.

export async function findRun(ctx: ServiceContext, id: string, field: string | null = null): Promise<RunSummary> {
  const run = await ctx.store.runs.summary(id);
  if (!run) throw new ServiceError("not-found", `There is no run "${id}".`, field);
  return run;
}

/** The results of those that have one, in the same order. */
export async function resultsOf(ctx: ServiceContext, runs: readonly RunSummary[]): Promise<Run[]> {
  const finished = runs.filter(({ status }) => status === "finished");
  const states = await Promise.all(finished.map(({ id }) => ctx.store.runs.state(id)));
  return states.flatMap((state) => (state?.status === "finished" ? [state.run] : []));
}

/** For a write that ties something to runs. If one was pruned since it was looked up, the answer is that it is gone. */
export async function unlessPruned<T>(
  ctx: ServiceContext,
  ids: string[],
  field: string | null,
  write: Promise<T>,
): Promise<T> {
  try {
    return await write;
  } catch (error) {
    for (const id of ids) await findRun(ctx, id, field);
    throw error;
  }
}

export async function findIncident(
  ctx: ServiceContext,
  id: string,
  field: string | null = null,
): Promise<IncidentHeader> {
  const incident = await ctx.store.incidents.header(id);
  if (!incident) throw new ServiceError("not-found", `There is no incident "${id}".`, field);
  return incident;
}

/** What an id names, since the ids of runs and incidents look alike. */
export async function findSubject(ctx: ServiceContext, id: string): Promise<Subject> {
  requireInvestigator(ctx);
  if (await ctx.store.runs.summary(id)) return { kind: "run", id };
  if (await ctx.store.incidents.header(id)) return { kind: "incident", id };
  throw new ServiceError("not-found", `There is no run or incident "${id}". Its id ends its page's address.`);
}
