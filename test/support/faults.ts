import { expect } from "vitest";
import { FaultProxy, FAULTS, type Protocol, type Strike } from "@/lab/harness/fault-proxy";
import { waitFor } from "@/lab/wait";
import type { Source } from "@/lib/model/evidence";
import type { Run } from "@/lib/model/run";

/** The sources that are well have to answer within this too, in several runs at once. */
export const SHORT_CALLS = { callTimeout: "5s" };

export const everyFault = (more: Omit<Strike, "fault"> = {}): Strike[] => FAULTS.map((fault) => ({ fault, ...more }));

/** Does `work` once for each strike, all at once, each through a proxy of its own. None may leave a connection open. */
export function underStrikes<T>(
  protocol: Protocol,
  target: string,
  strikes: Strike[],
  work: (proxy: FaultProxy) => Promise<T>,
): Promise<[label: string, result: T][]> {
  return Promise.all(
    strikes.map(async (strike): Promise<[string, T]> => {
      const label = JSON.stringify(strike);
      const proxy = await FaultProxy.before(protocol, target, strike);
      try {
        const result = await work(proxy);
        expect(proxy.spoiled, `replies spoiled by ${label}`).toBeGreaterThan(0);
        await waitFor(`the connections to close after ${label}`, () => proxy.clients.size === 0, { timeoutMs: 20_000 });
        return [label, result];
      } finally {
        await proxy.close();
      }
    }),
  );
}

/** Messages that show a decoder's insides. */
export const MISLEADING = /undefined|is not a function|out of range|bounds|Invalid array/;

/** The source's failure is on record in words for people, and every unknown has a remedy. */
export function expectFaultOnRecord(run: Run, source: Source, label: string): void {
  const errors = run.evidence.flatMap((call) => (call.source === source ? (call.error ?? []) : []));
  expect(errors, label).not.toEqual([]);
  expect(errors.join("\n"), label).not.toMatch(MISLEADING);
  const findings = run.stages.flatMap((stage) => stage.findings);
  expect(
    findings.filter(({ effect, nextStep }) => effect === "unknown" && !nextStep),
    label,
  ).toEqual([]);
}
