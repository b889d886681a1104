import type { RunState } from "@/lib/model/run-state";
import type { ServiceContext } from "@/lib/service/context";
import { logOf } from "@/lib/service/log";

/** A failed run's error is left to its page, since it can quote a record. */
export function logRunEnd(ctx: ServiceContext, state: RunState): RunState {
  const { id: run, pipeline, window, status, startedAt } = state;
  const fields = { event: "run.end", run, pipeline, ...window, status, durationMs: Date.now() - Date.parse(startedAt) };
  if (state.status === "finished") {
    const { outcome, accounting } = state.run;
    logOf(ctx).info({ ...fields, outcome, accounting }, "A run finished.");
  } else if (status === "failed") logOf(ctx).error(fields, "A run failed. Its page says why.");
  else logOf(ctx).info(fields, `A run was ${status}.`);
  return state;
}
