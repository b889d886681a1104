import { setTimeout as sleep } from "node:timers/promises";
import { isStoreError } from "./errors";

const PATIENCE_MS = 60_000;
const PAUSE_MS = 500;

/** For a write that is harmless when repeated and costly to lose: it waits out a restart of the database. */
export async function patiently<T>(write: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await write();
    } catch (error) {
      if (!isStoreError(error) || !error.mayPass || signal.aborted || performance.now() > deadline) throw error;
      await sleep(PAUSE_MS);
    }
  }
}
