import type { Run } from "@/lib/model/run";
import { getRun } from "@/lib/runs/verbs/get-run";
import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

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
