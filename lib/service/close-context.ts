import type { ServiceContext } from "./context";

/** Stops this process's runs, marking them interrupted now rather than when their heartbeat goes stale. */
export async function closeContext(ctx: ServiceContext): Promise<void> {
  const active = [...ctx.active];
  for (const [id, { controller }] of active) {
    await ctx.store.runs.stop(id, "interrupted");
    controller.abort();
  }
  await Promise.all(active.map(([, { done }]) => done));
  await ctx.store.close();
}
