import type { Run } from "@/lib/model/run";
import type { RunState } from "@/lib/model/run-state";
import { requireDetail } from "./access";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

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
