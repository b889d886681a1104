import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { Recorder } from "./recorder";

setFlagsFromString("--expose-gc");
const collectGarbage = runInNewContext("gc") as () => void;

async function heldByAListener(recorder: Recorder): Promise<WeakRef<object>> {
  const answer = { rows: ["a"] };
  await recorder.record({ source: "clickhouse", title: "Rows", text: "", address: "" }, (signal) => {
    signal.addEventListener("abort", () => answer.rows.pop());
    return Promise.resolve({ value: null, columns: [], rows: [] });
  });
  return new WeakRef(answer);
}

test("a call that is over keeps nothing alive, even if its source still listens for a cancel", async () => {
  const cancel = new AbortController();
  const held = await heldByAListener(new Recorder(cancel.signal, { callTimeoutMs: 60_000, runTimeoutMs: 60_000 }));
  const isKept = (): boolean => {
    collectGarbage();
    return held.deref() !== undefined;
  };
  await expect.poll(isKept, { timeout: 10_000 }).toBe(false);
  cancel.abort();
});
