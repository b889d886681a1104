import type { RunState } from "@/lib/model/run-state";
import { requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";

/** Reads the store only: opening a run never queries the systems that it is about. */
export async function getRun(ctx: ServiceContext, id: string): Promise<RunState> {
  await requireDetail(ctx, { kind: "run", id });
  const state = await ctx.store.runs.state(id);
  if (!state) throw new ServiceError("not-found", `There is no run "${id}".`);
  return state;
}
