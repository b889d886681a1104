import { requireInvestigator } from "@/lib/service/access";
import { audit } from "@/lib/service/audit";
import type { ServiceContext } from "@/lib/service/context";
import { ServiceError } from "@/lib/service/errors";
import { findRun } from "@/lib/service/find-run";

/** Works on another process's run too: that process learns of it at its next heartbeat. Harmless when repeated. */
export async function cancelRun(ctx: ServiceContext, id: string): Promise<void> {
  requireInvestigator(ctx);
  await ctx.store.runs.stop(id, "cancelled");
  const run = await findRun(ctx, id);
  if (run.status !== "cancelled") throw new ServiceError("conflict", "This run has already ended.");
  const own = ctx.active.get(id);
  own?.controller.abort();
  await audit(ctx, "run.cancel", { kind: "run", id });
  // Whoever cancels a run to make room for another must find the room. A runner that is slow to stop is killed.
  await own?.done;
}
