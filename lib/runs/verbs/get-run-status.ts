import { seesDetail } from "@/lib/model/actor";
import type { LiveStatus } from "@/lib/model/run-state";
import { requireReader } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { findRun } from "@/lib/service/find-run";

/** For polling: it stays small, where the finished run can be megabytes. */
export async function getRunStatus(ctx: ServiceContext, id: string): Promise<LiveStatus> {
  const actor = await requireReader(ctx, { kind: "run", id });
  const { status } = await findRun(ctx, id);
  // Progress carries the findings so far.
  if (status === "finished" || !seesDetail(actor)) return { status, progress: null };
  const state = await ctx.store.runs.state(id);
  return { status: state?.status ?? status, progress: state && state.status !== "finished" ? state.progress : null };
}
