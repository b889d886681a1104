import type { ServiceContext } from "./context";

/** Stops this process's runs, marking them interrupted now rather than when their heartbeat goes stale. */
export async function closeContext(ctx: ServiceContext): Promise<void> {
  const active = [...ctx.active];
  for (const [id, { controller }] of active) {
    // With the database away, the run reads as interrupted all the same, once its heartbeat is stale.
    await ctx.store.runs.stop(id, "interrupted").catch(() => undefined);
    controller.abort();
  }
  await Promise.all(active.map(([, { done }]) => done));
  await ctx.store.close();
}
