import { afterEach, expect, test, vi } from "vitest";
import { createShare, revokeShare } from "@/lib/access/verbs/grants";
import { runFrom } from "@/lib/incidents/runs.fixture";
import { addRun, changeIncident, openIncident } from "@/lib/incidents/verbs/change";
import { getRunBriefing } from "@/lib/incidents/verbs/read";
import type { Run } from "@/lib/model/run";
import { rerun } from "@/lib/runs/verbs/start";
import { audit } from "@/lib/service/access";
import type { ServiceContext } from "@/lib/service/context";
import { finishedAs, refusalOf } from "@/lib/service/context.fixture";
import { sampleBundle, sampleRun, sampleSnapshot } from "@/lib/store/snapshot.fixture";
import { tablesOf } from "@/lib/store/store.fixture";
import { lose, watchedRoom } from "./alerts.fixture";
import { prune } from "./prune";
import { raiseAlert, raiseStatusChanges } from "./raise-alert";

const DAY_MS = 86_400_000;
const [CLEAN, LOSS] = [runFrom("PPPP", 3), runFrom("PLLP", 3)];

afterEach(() => vi.useRealTimers());

function daysPass(days: number): void {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + days * DAY_MS, shouldAdvanceTime: true, advanceTimeDelta: 1 });
}

const daysAgo = (days: number): string => new Date(Date.now() - days * DAY_MS).toISOString();

async function room(rest: object = {}) {
  const ctx = await watchedRoom({ hook: { url: "http://127.0.0.1:1/" } }, rest);
  const db = tablesOf(ctx.store);
  const byPerson = (run: Run, earlier?: string) => finishedAs(ctx, { ...run, finishedAt: daysAgo(0) }, earlier);
  const byWatch = async (run: Run, earlier?: string): Promise<string> => {
    const id = await byPerson(run, earlier);
    await db.insertInto("watch_runs").values({ runId: id }).execute();
    return id;
  };
  const left = async (runs: Record<string, string>): Promise<string[]> => {
    const ids = (await ctx.store.runs.list({ limit: 500 })).map(({ id }) => id);
    return Object.keys(runs).filter((name) => ids.includes(runs[name] ?? ""));
  };
  return { ctx, db, byPerson, byWatch, left };
}

const link = (ctx: ServiceContext, id: string, expiresIn?: string) =>
  createShare(ctx, { kind: "run", id }, { audience: "manager", expiresIn });

test("by default watch's clean runs go after 2 days, its others after 30, and people's never", async () => {
  const { ctx, byPerson, byWatch, left } = await room();
  const runs = {
    clean: await byWatch(CLEAN),
    failingStage: await byWatch({ ...CLEAN, stages: sampleRun().stages }),
    loss: await byWatch(LOSS),
    own: await byPerson(CLEAN),
  };
  daysPass(1.9);
  expect(await prune(ctx)).toEqual({});
  daysPass(0.2);
  await prune(ctx);
  expect(await left(runs)).toEqual(["failingStage", "loss", "own"]);
  daysPass(3650);
  expect(await prune(ctx)).toEqual({ watchRuns: 2 });
  expect(await left(runs)).toEqual(["own"]);
});

test("an incident or a live link spares a run, and every run that it repeats", async () => {
  const { ctx, byPerson, byWatch, left } = await room({ keep: { otherRuns: "10d" } });
  const first = await byWatch(LOSS);
  const second = await byPerson(LOSS, first);
  const linked = await byPerson(CLEAN, second);
  const unheldFirst = await byWatch(LOSS);
  const runs = {
    first,
    second,
    linked,
    filed: await byWatch(LOSS),
    laterRepeat: await byPerson(CLEAN, linked),
    expired: await byPerson(CLEAN),
    revoked: await byPerson(CLEAN),
    unheldFirst,
    unheldRepeat: await byPerson(CLEAN, unheldFirst),
  };
  await link(ctx, linked, "60d");
  await link(ctx, runs.expired, "7d");
  await revokeShare(ctx, (await link(ctx, runs.revoked)).id);
  await openIncident(ctx, { runs: [runs.filed], status: "resolved" });
  daysPass(40);
  const briefing = await getRunBriefing(ctx, linked);
  await Promise.all([prune(ctx), prune(ctx)]);

  expect(await left(runs)).toEqual(["first", "second", "linked", "filed"]);
  expect(await getRunBriefing(ctx, linked)).toEqual(briefing);
  expect((await ctx.store.shares.list()).map(({ subject }) => subject.id)).toEqual([linked]);
});

test("an imported run is as old as its import", async () => {
  const { ctx, left } = await room({ keep: { otherRuns: "10d" } });
  await ctx.store.bundles.add(
    sampleBundle(sampleSnapshot({ id: "old", startedAt: daysAgo(400), finishedAt: daysAgo(400) })),
  );
  await audit(ctx, "import", { kind: "run", id: "old" });
  await prune(ctx);
  expect(await left({ old: "old" })).toEqual(["old"]);
  daysPass(11);
  expect(await prune(ctx)).toEqual({ otherRuns: 1 });
});

test("a link, an incident or a repeat that is made during pruning holds its run, or is told that it is gone", async () => {
  const { ctx, byPerson, byWatch } = await room();
  const incident = await openIncident(ctx, { runs: [await byPerson(LOSS)] });
  const holds = [
    (id: string) => link(ctx, id),
    (id: string) => openIncident(ctx, { runs: [id] }),
    (id: string) => addRun(ctx, incident.id, { run: id }),
    (id: string) => rerun(ctx, id).then(({ done }) => done),
  ];
  const pruneNow = () => ctx.store.pruner.runs("watch", daysAgo(-1), 99);
  for (const hold of holds) {
    const raced = await byWatch(CLEAN);
    const [answer] = await Promise.all([refusalOf(hold(raced)), pruneNow()]);
    expect(answer).toMatch((await ctx.store.runs.summary(raced)) ? /^allowed/ : /^not-found/);

    // The narrowest gap: the run goes just after it was looked up.
    const lost = await byWatch(CLEAN);
    const summary = await ctx.store.runs.summary(lost);
    vi.spyOn(ctx.store.runs, "summary").mockImplementationOnce(() => pruneNow().then(() => summary));
    expect(await refusalOf(hold(lost))).toMatch(/^not-found/);
  }
});

test("checks and ledger pages go oldest first, and an open check keeps its run", async () => {
  const { ctx, db, byWatch, left } = await room();
  const runs = { open: await byWatch(CLEAN), closed: await byWatch(CLEAN) };
  const now = daysAgo(0);
  const ages = [2, 200, 100, 1, 150];
  for (const age of ages) {
    const window = { pipeline: "orders", windowFrom: daysAgo(age + 0.5), windowTo: daysAgo(age) };
    const runId = age === 1 ? runs.open : runs.closed;
    const result = JSON.stringify({ open: age === 1 });
    await db
      .insertInto("watch_checks")
      .values({ ...window, checkedAt: now, runId, result })
      .execute();
    const page = { ...window, readAt: window.windowTo, eventful: 0, page: Buffer.from([age]) };
    await db.insertInto("ledger_pages").values(page).execute();
  }
  const pages = async () =>
    (await db.selectFrom("ledger_pages").select("page").orderBy("readAt").execute()).map(({ page }) => page[0]);
  await ctx.store.pruner.rows("ledger_pages", daysAgo(90), 1);
  expect(await pages()).toEqual([150, 100, 2, 1]);

  daysPass(3);
  expect(await prune(ctx)).toEqual({ checks: 3, ledgerPages: 2, cleanRuns: 1 });
  expect([await pages(), await left(runs)]).toEqual([[2, 1], ["open"]]);
  expect((await ctx.store.watches.history("orders", 9)).map(({ runId }) => runId)).toEqual([runs.open, null]);
});

test("old alerts go once delivered, but an incident's last one stays, so that reopening it is still told", async () => {
  const { ctx } = await room();
  const { deliveries, alerts, sessions } = ctx.store;
  const { incidentId } = await lose(ctx);
  await changeIncident(ctx, incidentId, { status: "resolved" });
  const parts = { key: "a", pipeline: "orders", runId: null, summary: "Words." };
  await raiseAlert(ctx, { kind: "cannot-tell", since: daysAgo(0), ...parts });
  await raiseAlert(ctx, { kind: "can-tell", ...parts });
  await sessions.create({ kind: "account", id: "a", stamp: "s" }, DAY_MS);
  await ctx.store.attempts.admit({ nameKey: "a", sourceKey: "b" }, { perSource: 9, perName: 9, windowMs: 1 });
  daysPass(91);
  expect(await prune(ctx)).toEqual({ sessions: 1, signInAttempts: 1 });

  for (let claim; (claim = await deliveries.claim("hook", 60_000));) await deliveries.delivered(claim);
  expect(await prune(ctx)).toEqual({ alerts: 3 });
  await changeIncident(ctx, incidentId, { status: "open" });
  await raiseStatusChanges(ctx);
  expect([(await deliveries.claim("hook", 0))?.notice.event, await alerts.statusChanges()]).toEqual(["reopened", []]);
});
