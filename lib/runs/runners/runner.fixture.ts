import { once } from "node:events";
import { sampleSnapshot } from "@/lib/store/snapshot.fixture";
import { serveRuns } from "./child";

// A runner for tests. A run's id says what it does, and its progress and its result name the process.

await serveRuns(async ({ id, memory, isCheck, window }, { signal, onProgress }) => {
  const { pid } = process;
  onProgress({ activity: String(pid), stepsDone: 0, stepsTotal: 1, stages: [] });
  if (id === "throw") throw new Error("PLANTED failure");
  if (id === "crash") {
    setImmediate(() => {
      throw new Error("PLANTED crash");
    });
  }
  if (id === "spin") for (;;) performance.now();
  if (id === "hoard") for (const kept = []; ;) kept.push(new Array(100_000).fill(kept.length));
  if (id === "wait" || id === "crash") {
    await once(signal, "abort");
    signal.throwIfAborted();
  }
  const [page] = (await memory?.pages()) ?? [];
  const trail = { seen: null, kept: (memory?.samples ?? []).flatMap((sample) => (page ? [{ page, sample }] : [])) };
  return { ...sampleSnapshot({ id, window }), facts: pid, ...(isCheck && { trail }) };
});
process.exit(0);
