import { setTimeout as sleep } from "node:timers/promises";
import { logOf, type ServiceContext } from "./context";

export interface Background {
  /** Resolves once the work in hand is done. */
  stop: () => Promise<void>;
}

/** Does `work` now, and again `pauseMs` after each time, or `retryMs`. A failure that lasts is logged once, as `NAME.failed`. */
export function repeat(
  ctx: ServiceContext,
  name: string,
  pauseMs: number,
  work: (stopping: AbortSignal) => Promise<unknown>,
  retryMs: number = pauseMs,
): Background {
  const controller = new AbortController();
  const { signal } = controller;
  const loop = async (): Promise<void> => {
    let lastFailure: string | null = null;
    while (!signal.aborted) {
      try {
        await work(signal);
        lastFailure = null;
      } catch (err) {
        if (String(err) !== lastFailure) logOf(ctx).error({ event: `${name}.failed`, err }, "It will be tried again.");
        lastFailure = String(err);
      }
      await sleep(lastFailure === null ? pauseMs : retryMs, undefined, { signal }).catch(() => undefined);
    }
  };
  const done = loop();
  return {
    stop: () => {
      controller.abort();
      return done;
    },
  };
}
