import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Recorder, untilAborted } from "@/lib/core/evidence/recorder";
import { messageOf } from "@/lib/core/evidence/source-error";
import { RequestLine } from "./request-line";

const LIMITS = { callTimeoutMs: 1000, runTimeoutMs: 60_000 };
const LATE = "broker did not answer within 1 s.";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const newLine = (): RequestLine => new RequestLine(new Recorder(new AbortController().signal, LIMITS), "broker");

/** Sends them all at once. Each is answered after its own time from now, or never. */
async function outcomes(line: RequestLine, afterMs: (number | null)[], untilMs: number): Promise<string[]> {
  const seen = afterMs.map(() => "waiting");
  for (const [index, ms] of afterMs.entries()) {
    const answer = new Promise<string>((resolve) => ms !== null && setTimeout(resolve, ms, "answered"));
    void line
      .join((signal) => untilAborted(answer, signal))
      .catch(messageOf)
      .then((outcome) => (seen[index] = outcome));
  }
  await vi.advanceTimersByTimeAsync(untilMs);
  return seen;
}

test("the wait behind other requests does not count against a request's limit", async () => {
  expect(await outcomes(newLine(), [900, 1800, 2700], 2700)).toEqual(["answered", "answered", "answered"]);
});

test("a broker that stops answering costs one limit for all, and the next request starts afresh", async () => {
  const line = newLine();
  expect(await outcomes(line, [900, null, null, null], 1900)).toEqual(["answered", LATE, LATE, LATE]);
  expect(await outcomes(line, [900], 900)).toEqual(["answered"]);
});
