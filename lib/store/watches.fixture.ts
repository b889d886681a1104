import type { Run } from "@/lib/model/run";
import type { Check } from "@/lib/model/watch";
import type { WatchState } from "@/lib/model/watch-state";
import type { Store } from "./store";

const WINDOW_MS = 300_000;

/** The check of the five minutes up to `endMs` that gave this run. */
export function checkOf({ outcome, accounting }: Run, endMs: number, changes: Partial<Check> = {}): Check {
  const [from, to] = [new Date(endMs - WINDOW_MS).toISOString(), new Date(endMs).toISOString()];
  return {
    window: { from, to },
    checkedAt: to,
    durationMs: 1500,
    runId: null,
    outcome,
    accounting,
    open: false,
    ...changes,
  };
}

/** Stores checks, the oldest first, as another server would have. No server takes a turn for the next hour. */
export async function seedWatch(
  store: Store,
  pipeline: string,
  checks: Check[],
  changes: Partial<WatchState> = {},
): Promise<void> {
  await store.watches.enrol(pipeline, 0);
  const claimed = await store.watches.claim(pipeline, 3_600_000);
  if (!claimed) throw new Error(`A server is checking ${pipeline}.`);
  for (const check of checks) {
    const state: WatchState = {
      checkedUntil: check.window.to,
      lastCheckAt: check.checkedAt,
      beyond: null,
      open: [],
      reported: [],
      missingFound: 0,
      streak: null,
      newestTold: true,
      decidedAt: null,
      alert: null,
      pendingActions: [],
      ...changes,
    };
    await store.watches.save(claimed.lease, state, check);
  }
}
