import { setTimeout as sleep } from "node:timers/promises";
import { DEFAULT_KEEP } from "@/lib/config/watch-schema";
import { logOf, type ServiceContext } from "@/lib/service/context";
import { repeat, type Background } from "@/lib/service/repeat";

const EVERY_MS = 3_600_000;
/** A run can be megabytes, and other writers wait while a batch is deleted. */
const RUN_BATCH = 25;
const ROW_BATCH = 200;
const PAUSE_MS = 20;
/** Far longer than an attempt counts against anyone. */
const SIGN_IN_ATTEMPTS_MS = 86_400_000;

export const startPruning = (ctx: ServiceContext): Background =>
  repeat(ctx, "prune", EVERY_MS, (stopping) => prune(ctx, stopping));

/** Applies the config's `keep`, and says how many of each kind went. Replicas may do it at the same time. */
export async function prune(ctx: ServiceContext, stopping?: AbortSignal): Promise<Record<string, number>> {
  const { cleanRuns, watchRuns, otherRuns, history } = ctx.config.keep ?? DEFAULT_KEEP;
  const { pruner } = ctx.store;
  const webhooks = [...(ctx.config.webhooks?.keys() ?? [])];
  const kinds: [name: string, keepMs: number | null, batch: (before: string) => Promise<number>][] = [
    ["checks", history, (before) => pruner.rows("watch_checks", before, ROW_BATCH)],
    ["ledgerPages", history, (before) => pruner.rows("ledger_pages", before, ROW_BATCH)],
    ["alerts", history, (before) => pruner.alerts(webhooks, before, ROW_BATCH)],
    ["otherRuns", otherRuns, (before) => pruner.runs("other", before, RUN_BATCH)],
    ["cleanRuns", cleanRuns, (before) => pruner.runs("clean", before, RUN_BATCH)],
    ["watchRuns", watchRuns, (before) => pruner.runs("watch", before, RUN_BATCH)],
    ["sessions", 0, (before) => pruner.rows("sessions", before, ROW_BATCH)],
    ["signInAttempts", SIGN_IN_ATTEMPTS_MS, (before) => pruner.rows("sign_in_attempts", before, ROW_BATCH)],
  ];
  const deleted: Record<string, number> = {};
  for (const [name, keepMs, batch] of kinds) {
    if (keepMs === null) continue;
    const before = new Date(Date.now() - keepMs).toISOString();
    // A short batch is not the last: it may have freed the runs that its own runs repeated.
    for (let count: number; !stopping?.aborted && (count = await batch(before)) > 0;) {
      deleted[name] = (deleted[name] ?? 0) + count;
      await sleep(PAUSE_MS);
    }
  }
  if (Object.keys(deleted).length > 0) logOf(ctx).info({ event: "prune.end", deleted }, "Pruned old data.");
  return deleted;
}
