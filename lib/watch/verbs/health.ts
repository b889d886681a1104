import { logOf, type ServiceContext } from "@/lib/service/context";

const TIMEOUT_MS = 3000;

/** Whether the store answers. Anyone may ask, so why it does not goes to the log only. */
export async function isHealthy(ctx: ServiceContext, timeoutMs: number = TIMEOUT_MS): Promise<boolean> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((_, reject) => {
    timer = setTimeout(reject, timeoutMs, new Error("The store did not answer in time."));
  });
  try {
    await Promise.race([ctx.store.overview.ping(), late]);
    return true;
  } catch (err) {
    logOf(ctx).error({ event: "health.failed", err }, "The store cannot be read.");
    return false;
  } finally {
    clearTimeout(timer);
  }
}
