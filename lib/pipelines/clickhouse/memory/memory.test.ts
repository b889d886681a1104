import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { diagnose } from "@/lib/investigation/diagnose";
import type { Bucket } from "@/lib/model/accounting";
import type { Facts } from "@/lib/model/facts";
import type { Interval, LedgerPage, Sample } from "@/lib/model/facts/memory";
import type { Removal, TableShape } from "@/lib/model/facts/table";
import { mapObserved, observed } from "@/lib/model/observed";
import type { Diagnosis } from "@/lib/model/run";
import { NOW_MS, STORIES, valueIn, worldOf, type Batch, type World } from "../classify/history.fixture";
import { intervalBetween, pageOf } from "./page";
import { excerptsOf, withMemory } from "./recall";

const QUIET: Interval = { insertsKnown: true, resent: [], removals: [], shrunk: [], counted: false };

function expired(facts: Facts): Facts {
  const sinceMs = NOW_MS + 60_000;
  return {
    ...facts,
    logs: mapObserved(facts.logs, (logs) =>
      logs.map((log) => ({ ...log, queryLogSinceMs: sinceMs, partLogSinceMs: sinceMs })),
    ),
    ledger: mapObserved(facts.ledger, (ledger) => ({
      ...ledger,
      anyInsert: false,
      written: [],
      attempts: [],
      doubtful: [],
    })),
    arrivals: observed([], []),
    removals: observed([], []),
  };
}

function pageFor({ scope, facts }: World, changes: Partial<LedgerPage> = {}): LedgerPage {
  const content = pageOf(scope, facts, diagnose(scope, facts).offsetMap);
  if (!content) throw new Error("The check left no page.");
  return { ...content, subject: "orders", run: "check", readAt: "", masking: "", since: null, ...changes };
}

function later(world: World, since: Partial<Interval> = {}, pages = [pageFor(world)], facts = expired(world.facts)) {
  const excerpts = excerptsOf(facts, "orders", pages, { ...QUIET, ...since });
  return diagnose(world.scope, { ...facts, ...withMemory(world.scope, facts, excerpts, ["memory"]) });
}

function bucketsOf({ offsetMap }: Diagnosis, { truth }: World): Bucket[] {
  return [...truth.keys()].map((place) => {
    const [partition, offset = 0] = place.split(" ").map(Number);
    const { segments = [] } = offsetMap.find((own) => own.partition === partition) ?? {};
    const segment = segments.find((own) => Number(own.firstOffset) <= offset && offset <= Number(own.lastOffset));
    return segment?.bucket ?? "unknown";
  });
}

const single = (...stories: Batch["story"][]): World =>
  worldOf({ partitions: [stories.map((story) => ({ story, size: 1 }))], identity: false });

describe("a run after the logs have expired", () => {
  const story = fc.constantFrom(...(Object.keys(STORIES) as Batch["story"][]));
  const batch = fc.record({
    story,
    size: fc.integer({ min: 1, max: 3 }),
    tombstone: fc.boolean(),
    marker: fc.boolean(),
  });
  const histories = fc.record({
    partitions: fc.array(fc.array(batch, { maxLength: 4 }), { minLength: 1, maxLength: 2 }),
    identity: fc.boolean(),
  });

  it("says of each record what the check did", () => {
    const property = fc.property(histories, (history) => {
      const world = worldOf(history);
      const [then, now] = [diagnose(world.scope, world.facts), later(world)];
      expect(bucketsOf(now, world)).toEqual(bucketsOf(then, world));
      expect(now.accounting).toEqual(then.accounting);
    });
    fc.assert(property, { seed: 61, numRuns: 400 });
  });

  it("calls nothing lost after an unseen insert, and nothing present after an unseen deletion", () => {
    const property = fc.property(histories, (history) => {
      const world = worldOf({ ...history, identity: false });
      expect(later(world, { insertsKnown: false }).accounting).toMatchObject({ lost: 0, deadLettered: 0 });
      expect(later(world, { shrunk: "any" }).accounting).toMatchObject({ present: 0 });
    });
    fc.assert(property, { seed: 62, numRuns: 200 });
  });

  const world = single("written", "failed", "written");
  const drop = { kind: "drop", atMs: NOW_MS + 1, partitionId: "20261224", what: "a DROP" } as const;
  it.each<[string, Partial<Interval>, Bucket[]]>([
    ["nothing", {}, ["present", "lost", "present"]],
    [
      "an insert of the lost offset",
      { resent: [{ partition: 0, start: 1n, end: 2n }] },
      ["present", "unknown", "present"],
    ],
    ["rows gone from its table partition", { shrunk: ["20261224"] }, ["unknown", "lost", "unknown"]],
    ["rows gone from an old table partition", { shrunk: ["20250101"] }, ["present", "lost", "present"]],
    ["a logged drop of its table partition", { removals: [drop] }, ["unknown", "lost", "unknown"]],
  ])("heeds %s since, whether a later check saw it or the run itself does", (_name, since, buckets) => {
    expect(bucketsOf(later(world, since), world)).toEqual(buckets);
    const next = pageFor(single(), { since: { ...QUIET, ...since } });
    expect(bucketsOf(later(world, {}, [pageFor(world), next]), world)).toEqual(buckets);
  });

  it("uses no page of another topic, none from before a break, and none for offsets that were cut", () => {
    const coverageGap = ["unknown", "unknown", "unknown"];
    expect(bucketsOf(later(world, {}, [pageFor(world, { subject: "an earlier topic" })]), world)).toEqual(coverageGap);
    expect(bucketsOf(later(world, {}, [pageFor(world), pageFor(single())]), world)).toEqual(coverageGap);
    const cut = { partition: 0, at: 1n, reached: 3n, run: "check", noticedMs: NOW_MS, fresh: true };
    const facts = { ...expired(world.facts), logHistory: observed({ cuts: [cut], replacedAfterMs: null }, []) };
    expect(bucketsOf(later(world, {}, [pageFor(world)], facts), world)).toEqual(["present", "unknown", "unknown"]);
  });

  it("still says that row counts stood in, after a check has repeated the page", () => {
    const recalling = (pages: LedgerPage[], since: Interval): Facts => {
      const facts = expired(world.facts);
      return { ...facts, ...withMemory(world.scope, facts, excerptsOf(facts, "orders", pages, since), ["memory"]) };
    };
    const since = { ...QUIET, counted: true };
    const repeated = pageFor({ ...world, facts: recalling([pageFor(world)], since) }, { since });
    expect(valueIn(recalling([pageFor(world), repeated], QUIET), "recalled").counted).toBe(true);
  });

  it("counts no old loss in a later window, where Kafka has deleted all of a quiet partition", () => {
    const { toMs } = world.scope;
    const emptied = { logStart: 3n, windowStart: 3n, windowEnd: 3n, highWatermark: 3n };
    const bounds = mapObserved(world.facts.bounds, (all) => ({
      ...all,
      partitions: all.partitions.map((own) => ({ ...own, ...emptied })),
    }));
    const facts = { ...expired(single().facts), bounds, commits: world.facts.commits };
    const window = [{ partition: 0, start: 3n, end: 3n }];
    const pages = [pageFor(world), pageFor(single(), { fromMs: toMs, toMs: toMs + 1000, window, since: QUIET })];
    const scope = { ...world.scope, fromMs: toMs + 1000, toMs: toMs + 2000 };
    expect(later({ ...world, scope }, {}, pages, facts).accounting).toMatchObject({ total: 0 });
  });

  it("takes no gap for proof from a check that could not", () => {
    const sampled = single("written", "unsent", "written");
    for (const arrival of valueIn(sampled.facts, "arrivals")) arrival.lastUnexplainedMs = NOW_MS;
    expect(bucketsOf(later(sampled), sampled)).toEqual(["present", "unknown", "present"]);
  });
});

describe("the time between two samples, with no log of it", () => {
  const sample = (committed: number, end: number, rows: Record<string, number>, lastModifiedMs = 0): Sample => ({
    subject: "orders",
    readAt: "",
    untilMs: NOW_MS,
    backlog: [{ partition: 0, start: BigInt(committed), end: BigInt(end) }],
    settled: [],
    tablePartitions: Object.entries(rows).map(([id, count]) => ({ id, rows: count })),
    lastModifiedMs,
  });
  const before = sample(100, 100, { old: 50, today: 47 });

  it.each<[string, Sample, Partial<TableShape>, Partial<Interval>]>([
    ["as many rows as records", sample(110, 110, { old: 50, today: 57 }), {}, { insertsKnown: true, shrunk: [] }],
    ["more rows than records", sample(110, 110, { old: 50, today: 60 }), {}, { insertsKnown: false, shrunk: [] }],
    ["fewer rows than records", sample(110, 110, { old: 50, today: 55 }), {}, { insertsKnown: true, shrunk: "any" }],
    ["an old partition gone", sample(110, 110, { today: 57 }), {}, { insertsKnown: true, shrunk: ["old"] }],
    ["a rewind beside a drop", sample(100, 100, { today: 50 }), {}, { insertsKnown: false, shrunk: ["old"] }],
    ["an untouched collapsing table", before, { collapses: true }, { insertsKnown: true, shrunk: [] }],
    ["a merged collapsing table", { ...before, lastModifiedMs: 1 }, { collapses: true }, { insertsKnown: false }],
    [
      "replicas",
      sample(110, 110, { old: 50, today: 57 }),
      { replicated: true },
      { insertsKnown: false, shrunk: "any" },
    ],
  ])("is judged by row counts: %s", (_name, after, table, expected) => {
    const facts = expired(worldOf({ partitions: [[]], table }).facts);
    const interval = intervalBetween(before, after, facts, { inserted: [], removals: [] });
    expect(interval).toMatchObject({ ...expected, counted: true });
  });

  describe("or with logs that look whole", () => {
    const { facts } = worldOf({ partitions: [[]] });
    const [last, emptied] = [{ ...before, untilMs: NOW_MS - 5000 }, sample(100, 100, { old: 50 })];
    const between = (after: Sample, changes: Partial<Facts> = {}, removals: Removal[] = []): Interval =>
      intervalBetween(last, after, { ...facts, ...changes }, { inserted: [], removals });

    it("notices rows that went with no statement, and leaves a logged drop to its removal", () => {
      expect(between(before)).toMatchObject({ shrunk: [], counted: false });
      expect(between(emptied)).toMatchObject({ shrunk: ["today"], counted: true });
      const drop = { kind: "drop", atMs: NOW_MS, partitionId: "today", what: "a DROP" } as const;
      expect(between(emptied, {}, [drop])).toMatchObject({ shrunk: [], removals: [drop], counted: false });
    });

    it("does not take an archive that lags for proof that nothing was deleted", () => {
      const logs = mapObserved(facts.logs, (all) => all.map((log) => ({ ...log, queryLogUntilMs: NOW_MS - 60_000 })));
      expect(between(sample(110, 110, { old: 50, today: 50 }), { logs })).toMatchObject({ shrunk: "any" });
    });

    it("does not let a backfill by hand hide in the consumer's lag", () => {
      const arrivals = mapObserved(facts.arrivals, (all) => all.map((one) => ({ ...one, lastUnexplainedMs: NOW_MS })));
      expect(between(sample(110, 120, { old: 50, today: 60 }), { arrivals })).toMatchObject({ insertsKnown: false });
    });
  });
});
