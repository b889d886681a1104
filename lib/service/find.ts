import type { Config } from "@/lib/config/load";
import type { IncidentHeader } from "@/lib/model/incident";
import type { Pipeline } from "@/lib/model/pipeline";
import type { Run } from "@/lib/model/run";
import type { RunState, RunSummary } from "@/lib/model/run-state";
import type { Subject } from "@/lib/model/share";
import { clip } from "@/lib/wording/count";
import { requireDetail, requireInvestigator } from "./access";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

const LONGEST_LIST = 600;

export function findPipeline(config: Config, id: string): Pipeline {
  const pipeline = config.pipelines.get(id);
  if (pipeline) return pipeline;
  const known = clip([...config.pipelines.keys()].join(", "), LONGEST_LIST) || "none";
  const message = [`There is no pipeline "${id}" in the config. It has: ${known}.`, ...(config.undiscovered ?? [])];
  throw new ServiceError("not-found", message.join(" "), "pipeline");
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

// These check the actor themselves.

/** What an id names, since the ids of runs and incidents look alike. */
export async function findSubject(ctx: ServiceContext, id: string): Promise<Subject> {
  requireInvestigator(ctx);
  if (await ctx.store.runs.summary(id)) return { kind: "run", id };
  if (await ctx.store.incidents.header(id)) return { kind: "incident", id };
  throw new ServiceError("not-found", `There is no run or incident "${id}". Its id ends its page's address.`);
}

/** Reads the store only: opening a run never queries the systems that it is about. */
export async function getRun(ctx: ServiceContext, id: string): Promise<RunState> {
  await requireDetail(ctx, { kind: "run", id });
  const state = await ctx.store.runs.state(id);
  if (!state) throw new ServiceError("not-found", `There is no run "${id}".`);
  return state;
}

const ABSENT = {
  plan: "has no recovery plan. A run makes one when it shows records to be missing, or a replay to be harmful.",
  triage: "found no dead letters.",
  journeys: "traced no ids. Start a run with the ids that upstream produced.",
};

export type RunWith<Part extends keyof typeof ABSENT> = Run & { [Key in Part]: NonNullable<Run[Key]> };

export async function getFinishedRun(ctx: ServiceContext, id: string): Promise<Run> {
  const state = await getRun(ctx, id);
  if (state.status === "running") throw new ServiceError("conflict", `The run "${id}" has not finished yet.`);
  if (state.status !== "finished") throw new ServiceError("conflict", `The run "${id}" stopped without a result.`);
  return state.run;
}

/** A finished run that has the part. It refuses otherwise, since an empty answer would read as "nothing is missing". */
export async function getRunWith<Part extends keyof typeof ABSENT>(
  ctx: ServiceContext,
  id: string,
  part: Part,
): Promise<RunWith<Part>> {
  const run = await getFinishedRun(ctx, id);
  if (run[part] === null) throw new ServiceError("not-found", `The run "${id}" ${ABSENT[part]}`);
  return run as RunWith<Part>;
}
