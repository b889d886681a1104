import { describe, expect, test, vi } from "vitest";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { ANONYMOUS } from "@/lib/model/actor";
import { pipelineSummarySchema } from "@/lib/model/run-state";
import { watchStatusOf } from "@/lib/model/watch";
import type { OpenWindow } from "@/lib/model/watch-state";
import { listRuns } from "@/lib/runs/verbs/list-runs";
import type { ServiceContext } from "@/lib/service/context";
import { as, finishedAs, refusalOf } from "@/lib/service/context.fixture";
import { sameStore } from "@/lib/store/store.fixture";
import { checkOf, seedWatch } from "@/lib/store/watches.fixture";
import { lose, watchedRoom } from "./alerts.fixture";
import { isHealthy, readMetrics } from "./monitoring";
import { getPipeline } from "./pipelines";

const MINUTE_MS = 60_000;

async function seriesOf(ctx: ServiceContext): Promise<Record<string, number>> {
  const lines = (await readMetrics(ctx)).text.matchAll(/^rowtrace_(\S+) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, name = "", value]) => [name, Number(value)]));
}

describe("metrics", () => {
  test("every replica tells a viewer the same, and what is not known has no series", async () => {
    const ctx = await watchedRoom({ hook: { url: "http://127.0.0.1:1/PLANTED" } });
    const until = Date.now() - MINUTE_MS;
    await seedWatch(ctx.store, "orders", [checkOf(runFrom("PLLP", 3), until)], { missingFound: 7 });
    await lose(ctx);

    const series = await seriesOf(as(ctx, "viewer"));
    expect(await seriesOf({ ...ctx, store: await sameStore(ctx.store) })).toEqual({
      ...series,
      // The evidence does not date it, so each replica gives the time at which it first saw it.
      'health_since_timestamp_seconds{pipeline="refunds"}': expect.any(Number) as unknown,
    });
    expect(series).toMatchObject({
      'health{pipeline="orders",health="failing"}': 1,
      'health{pipeline="refunds",health="unknown"}': 1,
      'health{pipeline="refunds",health="ok"}': 0,
      'watch_state{pipeline="orders",state="current"}': 1,
      'checked_until_timestamp_seconds{pipeline="orders"}': until / 1000,
      'check_outcome{pipeline="orders",outcome="rows-missing"}': 1,
      'check_outcome{pipeline="orders",outcome="all-accounted-for"}': 0,
      'check_records{pipeline="orders",bucket="lost"}': 2,
      'missing_records_found_total{pipeline="orders"}': 7,
      'open_incidents{pipeline="orders"}': 1,
      'deliveries_waiting{pipeline="orders",webhook="hook"}': 1,
      'deliveries_failing{pipeline="orders",webhook="hook"}': 0,
      'watch_state{pipeline="refunds",state="starting"}': 1,
      'deliveries_waiting{pipeline="refunds",webhook="hook"}': 0,
    });
    expect(Object.keys(series).filter((name) => /^(check|last).*refunds|^undecided/.test(name))).toEqual([]);
    const { text } = await readMetrics(ctx);
    expect(text).toContain("process_resident_memory_bytes");
    expect(text).not.toContain("PLANTED");
    expect(await refusalOf(readMetrics({ ...ctx, actor: ANONYMOUS }))).toBe("unauthenticated");
  });

  test("a clean newest window is not green while an earlier loss stands", async () => {
    const ctx = await watchedRoom();
    const check = checkOf(runFrom("PP", 3), Date.now() - MINUTE_MS);
    const open = [{ window: check.window, undecided: null, loss: { incidentId: "i", runId: "r" } } as OpenWindow];
    await seedWatch(ctx.store, "orders", [check], { open });
    expect(await seriesOf(ctx)).toMatchObject({ 'check_outcome{pipeline="orders",outcome="rows-missing"}': 1 });
  });
});

test("a store that fails or hangs is unhealthy, and only the log says why", async () => {
  const ctx = await watchedRoom();
  expect(await isHealthy(ctx, MINUTE_MS)).toBe(true);
  vi.spyOn(ctx.store, "ping").mockReturnValueOnce(new Promise(() => undefined));
  expect(await isHealthy(ctx, 1)).toBe(false);
  const store = await sameStore(ctx.store);
  await store.close();
  expect(await isHealthy({ ...ctx, store })).toBe(false);
  expect(ctx.logged.map(({ event }) => event)).toEqual(["health.failed", "health.failed"]);
});

test.each([
  ["current", { next: -4, until: 2, undecided: null }],
  ["current", { next: 4, until: 10, undecided: 29 }],
  ["overdue", { next: 6, until: 2, undecided: null }],
  ["overdue", { next: -4, until: 12, undecided: 31 }],
  ["overdue", { next: 6, until: null, undecided: null }],
  ["undecided", { next: -4, until: 2, undecided: 31 }],
  ["starting", { next: 0, until: null, undecided: null }],
])("a 5-minute watch is %s with these times, in minutes ago: %j", (state, { next, until, undecided }) => {
  const ago = (minutes: number): string => new Date(-minutes * MINUTE_MS).toISOString();
  const checkedUntil = until === null ? null : ago(until);
  const standing = {
    checkedUntil,
    lastCheckAt: checkedUntil,
    nextCheckAt: ago(next),
    undecidedSince: undecided === null ? null : ago(undecided),
    missingFound: 0,
  };
  const settings = { everyMs: 5 * MINUTE_MS, settleMs: MINUTE_MS, undecidedAfterMs: 30 * MINUTE_MS, groupWithinMs: 0 };
  expect(watchStatusOf(settings, standing, [], 0).state).toBe(state);
});

test("watch's runs do not bury people's", async () => {
  const ctx = await watchedRoom();
  const own = await finishedAs(ctx, runFrom("PPPP", 3));
  const { window, timezone } = runFrom("PPPP", 3);
  const startedAt = new Date(Date.now() + 1000).toISOString();
  await ctx.store.runs.begin(
    { id: "check", pipeline: "orders", window, timezone, startedAt, recorded: false },
    null,
    undefined,
    true,
  );

  const ids = async (by?: string) => (await listRuns(ctx, { by })).map(({ id }) => id);
  expect([await ids(), await ids("people"), await ids("watch")]).toEqual([["check", own], [own], ["check"]]);
  expect(await refusalOf(ids("robots"))).toBe("invalid by");
  const pipeline = await getPipeline(as(ctx, "viewer"), "orders");
  expect(pipelineSummarySchema.parse(pipeline)).toEqual(pipeline);
  expect(pipeline).toMatchObject({ latest: { id: "check" }, recentRuns: [{ id: own }], watch: { state: "starting" } });
  expect(ctx.logged).toContainEqual(
    expect.objectContaining({ event: "run.end", run: own, outcome: "all-accounted-for" }),
  );
});
