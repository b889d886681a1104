import { setTimeout as sleep } from "node:timers/promises";
import { isStoreError } from "./errors";

const PATIENCE_MS = 60_000;
const PAUSE_MS = 500;

export async function retrying<T>(
  work: () => Promise<T>,
  again: (error: unknown, attempt: number) => boolean,
  pauseMs: (attempt: number) => number = () => PAUSE_MS,
): Promise<T> {
  for (let attempt = 1; ; attempt += 1) {
    try {
      return await work();
    } catch (error) {
      if (!again(error, attempt)) throw error;
      await sleep(pauseMs(attempt));
    }
  }
}

/** For a write that is harmless when repeated and costly to lose: it waits out a restart of the database. */
export function patiently<T>(write: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  const isWaiting = (): boolean => !signal.aborted && performance.now() <= deadline;
  return retrying(write, (error) => isStoreError(error) && error.mayPass && isWaiting());
}
