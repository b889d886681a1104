import type { Comparison } from "@/lib/model/comparison";
import { covers } from "@/lib/model/time";
import { requireDetail } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { resultsOf } from "@/lib/service/find";
import { getFinishedRun } from "@/lib/service/get-run";
import { compareRuns } from "../compare";

/** Sets a run beside `earlierId`, or else beside the nearest finished run that it repeats. Null where it repeats none. */
export async function compareRun(ctx: ServiceContext, id: string, earlierId?: string): Promise<Comparison | null> {
  await requireDetail(ctx, { kind: "run", id });
  if (earlierId === undefined) {
    const nearest = (await ctx.store.runs.ancestors(id)).filter(({ status }) => status === "finished").slice(0, 1);
    const after = await getFinishedRun(ctx, id);
    const [before] = await resultsOf(ctx, nearest);
    return before ? compareRuns(before, after) : null;
  }
  const [before, after] = [await getFinishedRun(ctx, earlierId), await getFinishedRun(ctx, id)];
  if (!covers(after, before) || Date.parse(before.startedAt) >= Date.parse(after.startedAt)) {
    const message = "Compare with an earlier run of the same pipeline, whose window lies within this run's.";
    throw new ServiceError("invalid", message, "with");
  }
  return compareRuns(before, after);
}
