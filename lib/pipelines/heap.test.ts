import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { RECORDS_IN_HEAP, withRoomFor } from "./heap";

test("runs that would not fit in the heap together take turns, and hold up no small one", async () => {
  const [began, ends] = [[] as string[], new Map<string, () => void>()];
  const run = (name: string, records: number, signal = new AbortController().signal) =>
    withRoomFor(records, signal, () => {
      began.push(name);
      return new Promise<void>((resolve) => ends.set(name, resolve));
    });
  const cancel = new AbortController();
  const runs = [run("first", 10 * RECORDS_IN_HEAP)];
  const cancelled = run("cancelled", RECORDS_IN_HEAP, cancel.signal);
  runs.push(run("second", RECORDS_IN_HEAP), run("small", 100));
  cancel.abort(new Error("Cancelled."));
  await expect(cancelled).rejects.toThrow("Cancelled.");
  await nextTurn();
  expect(began).toEqual(["first", "small"]);

  for (const name of ["first", "small"]) ends.get(name)?.();
  await nextTurn();
  expect(began).toEqual(["first", "small", "second"]);
  ends.get("second")?.();
  await Promise.all(runs);
});
