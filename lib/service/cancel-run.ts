import type { ServiceContext } from "./context";
import { ServiceError } from "./errors";

/** Works on another process's run too: that process learns of it at its next heartbeat. Harmless when repeated. */
export async function cancelRun(ctx: ServiceContext, id: string): Promise<void> {
  await ctx.store.runs.stop(id, "cancelled");
  const run = await ctx.store.runs.summary(id);
  if (!run) throw new ServiceError("not-found", `There is no run "${id}".`);
  if (run.status !== "cancelled") throw new ServiceError("conflict", "This run has already ended.");
  ctx.active.get(id)?.controller.abort();
}
