import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { readAdapterLog } from "./adapter-log";
import { launch, type RunOptions, type StartedRun } from "./launch";
import { parseRunInput } from "./run-input";

/** Returns once the run is in the store. See `runInputSchema` for the input. */
export async function startRun(ctx: ServiceContext, input: unknown, options: RunOptions = {}): Promise<StartedRun> {
  requireInvestigator(ctx);
  const { logs, ...plan } = parseRunInput(ctx.config, input, new Date());
  return launch(ctx, logs ? { ...plan, adapterLog: await readAdapterLog(plan, logs) } : plan, options);
}
