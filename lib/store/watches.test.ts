import { expect, it } from "vitest";
import type { LedgerPage, Sample } from "@/lib/model/facts/memory";
import type { Check } from "@/lib/model/watch";
import { firstState } from "@/lib/watch/schedule";
import { newStore } from "./store.fixture";
import type { Store } from "./store";
import type { Lease } from "./watches";

const MINUTE = 60_000;
const STATE = firstState({ everyMs: MINUTE, settleMs: 0, undecidedAfterMs: MINUTE, groupWithinMs: 0 }, Date.now());
const at = (minute: number): string => new Date(Date.UTC(2026, 11, 24) + minute * MINUTE).toISOString();

async function leased(leaseMs = MINUTE): Promise<{ store: Store; lease: Lease }> {
  const store = await newStore();
  await store.watches.enrol("orders", MINUTE);
  const claimed = await store.watches.claim("orders", leaseMs);
  if (!claimed) throw new Error("The first round is not due.");
  return { store, lease: claimed.lease };
}

it("gives a round to one of those who ask, and the next only when it is due", async () => {
  const { watches } = await newStore();
  await Promise.all([1, 2, 3].map(() => watches.enrol("orders", MINUTE)));
  expect(await watches.due()).toEqual(["orders"]);
  const claims = (await Promise.all([1, 2, 3, 4].map(() => watches.claim("orders", MINUTE)))).filter((one) => !!one);
  expect(claims).toHaveLength(1);
  for (const { lease } of claims) await watches.release(lease, Date.now() + 10 * MINUTE);
  expect([await watches.due(), await watches.claim("orders", MINUTE)]).toEqual([[], null]);
  await watches.enrol("orders", 0);
  expect(await watches.due()).toEqual(["orders"]);
});

it("passes a lapsed lease on with its state, and refuses what its old holder saves", async () => {
  const { store, lease } = await leased(-1);
  expect(await store.watches.save(lease, STATE)).toBe(true);
  expect((await store.watches.claim("orders", MINUTE))?.state).toEqual(STATE);
  expect(await store.watches.renew(lease, MINUTE)).toBe(false);
  expect(await store.watches.save(lease, { ...STATE, missingFound: 3 })).toBe(false);
  expect(await store.watches.standing("orders")).toMatchObject({ missingFound: 0 });
});

it("lets a later check take the place of those that it covers", async () => {
  const { store, lease } = await leased();
  const check = (from: number, to: number, outcome: Check["outcome"]): Check => ({
    window: { from: at(from), to: at(to) },
    ...{ checkedAt: at(to), durationMs: 1, runId: null, outcome, accounting: null, open: false },
  });
  const last = [check(2, 3, "rows-missing"), check(0, 2, "all-accounted-for")];
  for (const one of [check(0, 1, "cannot-tell"), check(1, 2, "cannot-tell"), ...last]) {
    await store.watches.save(lease, STATE, one);
  }
  expect(await store.watches.history("orders", 10)).toEqual(last);
});

it("gives back the pages near a window and the eventful ones after, with offsets past 2^53 whole", async () => {
  const { store, lease } = await leased();
  const span = { partition: 0, start: 2n ** 60n + 1n, end: 2n ** 60n + 3n };
  const pageAt = (minute: number, counted: boolean): LedgerPage => ({
    ...{ subject: '[null, null, "orders"]', run: "run", readAt: at(minute + 6), masking: "", received: null },
    ...{ fromMs: Date.parse(at(minute)), toMs: Date.parse(at(minute + 5)) },
    ...{ window: [span], whole: [span], written: [{ ...span, times: 1 }] },
    ...{ doubtful: [], attempts: [], viewRuns: [], removals: [] },
    since: { insertsKnown: true, resent: [], removals: [], shrunk: [], counted },
  });
  const pages = [pageAt(0, true), pageAt(200, false), pageAt(400, false), pageAt(600, true), pageAt(800, false)];
  const sampleOf = ({ readAt }: LedgerPage): Sample => ({
    ...{ subject: '[null, null, "orders"]', readAt, untilMs: 0, lastModifiedMs: 0 },
    ...{ backlog: [span], settled: [span], tablePartitions: [] },
  });
  for (const page of pages) await store.watches.save(lease, STATE, null, [{ page, sample: sampleOf(page) }]);
  const memory = await store.watches.memory("orders", { from: at(200), to: at(205) });
  expect(memory.samples).toMatchObject([{ readAt: at(806), backlog: [span] }]);
  expect(await memory.pages()).toEqual([pages[1], pages[3]]);

  // A check that has a sample of another topic alone leaves this one's.
  const other = { ...pageAt(900, true), subject: '[null, null, "refunds"]' };
  await store.watches.save(lease, STATE, null, [
    { page: other, sample: { ...sampleOf(other), subject: other.subject } },
  ]);
  const later = await store.watches.memory("orders", { from: at(200), to: at(205) });
  expect(later.samples.map(({ readAt }) => readAt)).toEqual([at(806), at(906)]);
});
