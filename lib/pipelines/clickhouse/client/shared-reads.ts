import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";

/** So that one slow query holds up no others of its kind. */
const LONGEST_WAIT_MS = 1000;

interface Batch {
  askers: unknown[];
  answer: Promise<unknown>;
}

const unsent = new Map<string, Batch>();
const underWay = new Map<string, Promise<unknown>>();

/**
 * Those who ask the same at one moment, or while such a query is under way, get one answer: the busier ClickHouse is, the
 * more of them. Nobody joins a query that was sent, so no answer is older than its question, which the order of a run's
 * reads depends on.
 */
export async function together<Asker, T>(
  key: string,
  asker: Asker,
  send: (askers: Asker[]) => Promise<T>,
): Promise<{ answer: T; askers: Asker[] }> {
  const batch = unsent.get(key) ?? begin(key, (askers) => send(askers as Asker[]));
  batch.askers.push(asker);
  try {
    return { answer: (await batch.answer) as T, askers: batch.askers as Asker[] };
  } catch (error) {
    if (batch.askers.length === 1) throw error;
    // The fault may be another's: its table, its time limit, or its run's end.
    return { answer: await send([asker]), askers: [asker] };
  }
}

function begin(key: string, send: (askers: unknown[]) => Promise<unknown>): Batch {
  const [askers, before] = [[] as unknown[], underWay.get(key)];
  const turn = before ? Promise.race([before, sleep(LONGEST_WAIT_MS, null, { ref: false })]) : Promise.resolve();
  const answer = turn.then(async () => {
    await nextTurn();
    unsent.delete(key);
    underWay.set(key, ended);
    return send(askers);
  });
  const ended: Promise<unknown> = Promise.allSettled([answer]).then(
    () => underWay.get(key) === ended && underWay.delete(key),
  );
  const batch = { askers, answer };
  unsent.set(key, batch);
  return batch;
}

/** Runs that pause for this long wake at one moment. */
export const msUntilBeat = (everyMs: number): number => everyMs - (Date.now() % everyMs);
