import { problem } from "@/lib/core/doctor/findings";
import type { Checkup } from "@/lib/model/checkup";
import { requireInvestigator } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { findPipeline } from "@/lib/service/find-pipeline";
import type { StoreState } from "../doctor/report";
import { checkUp } from "./check-up";

/** What `checkServer` can be asked about. It reads no source, and refuses a `chosen` that is not among them. */
export function listCheckable(ctx: ServiceContext, chosen: string | null): string[] {
  requireInvestigator(ctx);
  if (chosen !== null) findPipeline(ctx.config, chosen);
  return [...ctx.config.pipelines.keys()];
}

/** Where the store is, and its own words for a failure, are for the operator and stay out of the answer. */
export function checkServer(ctx: ServiceContext, pipeline: string | null, signal: AbortSignal): Promise<Checkup> {
  const fault = problem("The store does not answer.", "Run `rowtrace doctor` on the server to see why.");
  const tryStore = (): Promise<StoreState> =>
    ctx.store.runs.list({ limit: 1 }).then(
      () => ({ location: null, fault: null }),
      () => ({ location: null, fault }),
    );
  return checkUp(ctx, pipeline, tryStore, signal);
}
