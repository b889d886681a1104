import fc from "fast-check";
import { expect, it } from "vitest";
import { compareRuns } from "@/lib/incidents/compare";
import { diagnose } from "@/lib/investigation/diagnose";
import type { Accounting } from "@/lib/model/accounting";
import { allRecords } from "@/lib/model/facts/records";
import type { Failover } from "@/lib/model/failover";
import { gap, observed } from "@/lib/model/observed";
import type { Diagnosis } from "@/lib/model/run";
import { valueIn, worldOf } from "@/lib/pipelines/clickhouse/classify/history.fixture";
import { sampleRun } from "@/lib/store/snapshot.fixture";
import { logOf, mirroredWorld, NOW_MS, type Mirrored } from "./mirror.fixture";

type World = ReturnType<typeof mirroredWorld>;
type Row = [
  name: string,
  Mirrored,
  Partial<Accounting>,
  Failover["answer"],
  rules: string[],
  change?: (world: World) => void,
];

const DENIED = gap("Kafka answered TOPIC_AUTHORIZATION_FAILED.", "Allow it.");
const REREAD = "would-reread";
const WHOLE = { source: "abc", target: "abc" };
const SHORT = { source: "abcd", target: "ab" };
const STILL = { ...SHORT, watchedMs: 10_000 };

const noTopic = (lookalikes: string[]) => (world: World) =>
  Object.assign(valueIn(world.facts, "mirrorTarget"), {
    exists: false,
    lookalikes,
    bounds: { partitions: [], unreadable: [] },
  });
const syncedAt = (upstream: bigint, downstream: bigint, atMs: number) => (world: World) => {
  world.facts.offsetSyncs = observed(
    logOf("syncs", [{ topic: "orders", partition: 0, upstream, downstream, atMs }]),
    [],
  );
};

const moving = ({ facts }: World): void => {
  valueIn(facts, "mirrorWatch").moved = [0];
};

// prettier-ignore
const ROWS: Row[] = [
  ["all copied", WHOLE, { present: 3 }, "safe", [REREAD]],
  ["markers on either side are not records", { source: "a!b!", target: "!ab" }, { present: 2 }, "safe", [REREAD]],
  ["equal records are not duplicates", { source: "aab", target: "aab" }, { present: 3 }, "safe", [REREAD]],
  ["in normal flight", SHORT, { present: 2, pending: 2 }, "safe", [REREAD]],
  ["waiting while heartbeats cross", { ...STILL, silentMs: 500 }, { present: 2, pending: 2 }, "unsafe", ["behind", REREAD]],
  ["waiting while offset syncs are written", STILL, { present: 2, pending: 2 }, "unsafe", ["behind", REREAD], syncedAt(1n, 501n, NOW_MS + 5000)],
  ["heartbeats ended", { ...STILL, silentMs: 12_000 }, { present: 2, pending: 2 }, "unsafe", ["stopped", REREAD]],
  ["no heartbeats and no movement", STILL, { present: 2, pending: 2 }, "unsafe", ["stopped", REREAD]],
  ["moving, and not yet caught up", STILL, { present: 2, pending: 2 }, "safe", [REREAD], moving],
  ["moving, and later than stalledAfter", { ...SHORT, watchedMs: 200_000 }, { present: 2, pending: 2 }, "unsafe", ["behind", REREAD], moving],
  ["silent with nothing waiting", { ...WHOLE, silentMs: 9000 }, { present: 3 }, "safe", ["silent", REREAD]],
  ["heartbeats switched off long ago", { ...WHOLE, silentMs: 900_000 }, { present: 3 }, "safe", [REREAD]],
  ["passed over", { source: "abcd", target: "ad" }, { present: 2, lost: 2 }, "unsafe", ["dropped", REREAD]],
  ["the first of two equal records passed over", { source: "abcb", target: "acb" }, { present: 3, lost: 1 }, "unsafe", ["dropped", REREAD]],
  ["passed over outside the window", { source: "abcd", target: "abd" }, { present: 2 }, "unsafe", ["dropped", REREAD],
    ({ facts }) => Object.assign(valueIn(facts, "bounds").partitions[0] ?? {}, { windowEnd: 2n })],
  ["repeats do not cancel a loss", { source: "abcd", target: "ababd" }, { present: 3, lost: 1, duplicates: 2 }, "unsafe", ["dropped", "copied-twice", REREAD]],
  ["sent again by hand", { source: "abc", target: "acb", restamped: "b" }, { present: 3 }, "safe", [REREAD]],
  ["a transform", { source: "abc", target: "aBc" }, { present: 2, unknown: 1 }, "unknown", ["undecided", "groups-unchecked"]],
  ["a transform of every record", { source: "ab", target: "AB" }, { unknown: 2 }, "unknown", ["undecided", "groups-unchecked"]],
  ["another producer in the hole", { source: "abc", target: "azc" }, { present: 2, unknown: 1 }, "unknown", ["undecided", "groups-unchecked"]],
  ["the target's retention", { source: "abc", target: "c" }, { present: 1, unknown: 2 }, "unknown", ["undecided", "groups-unchecked"]],
  ["the target emptied", { source: "ab", target: "" }, { unknown: 2 }, "unknown", ["undecided", "groups-unchecked"]],
  ["a mirror that began later", { source: "abc", target: "c", targetStart: 0 }, { present: 1, unknown: 2 }, "unknown", ["undecided", "groups-unchecked"]],
  ["the target's compaction", { source: "abc", target: "a!c", compacted: true }, { present: 2, byDesign: 1 }, "safe", [REREAD]],
  ["LogAppendTime", { ...WHOLE, logAppendTime: true }, { present: 3 }, "safe", [REREAD]],
  ["a hole under LogAppendTime", { source: "abc", target: "ac", logAppendTime: true }, { present: 2, unknown: 1 }, "unknown", ["undecided", "groups-unchecked"]],
  ["an aborted record left behind", { source: "ab!c", target: "ac", aborted: "b" }, { present: 2 }, "safe", [REREAD]],
  ["an aborted record copied", { source: "ab!c", target: "abc", aborted: "b" }, { present: 3 }, "safe", ["aborted-copied", REREAD]],
  ["part of the target unread", { source: "abc", target: "a#c" }, { present: 2, unknown: 1 }, "unknown", ["undecided", REREAD]],
  ["the target's settings denied", { source: "abc", target: "ac" }, { present: 2, unknown: 1 }, "unknown", ["undecided", REREAD],
    ({ facts }) => (valueIn(facts, "mirrorTarget").settings = DENIED)],
  ["the target down", { ...WHOLE, target: "" }, { unknown: 3 }, "unknown", ["unreadable"], ({ facts }) => (facts.mirrorTarget = DENIED)],
  ["no such topic on the target", { source: "ab", target: "", synced: null }, { pending: 2 }, "unsafe", ["no-copy"], noTopic([])],
  ["the copy under another name", { source: "ab", target: "", synced: null }, { unknown: 2 }, "unknown", ["no-copy"], noTopic(["orders"])],
  ["the source's retention overtook the mirror", { source: "ef", sourceStart: 4, target: "abef", synced: 2 }, { present: 2 }, "unknown", ["overtaken", REREAD], syncedAt(1n, 501n, NOW_MS)],
  ["no checkpoints", { ...WHOLE, committed: 1, synced: null }, { present: 3 }, "unsafe", ["no-checkpoints"]],
  ["an offset outside the target's log", { ...WHOLE, synced: -9 }, { present: 3 }, "unsafe", ["no-checkpoints"]],
  ["checkpoints only", { ...WHOLE, committed: 2, synced: null, checkpoint: 1 }, { present: 3 }, "manual", ["not-synced"]],
  ["a rewind that was not passed on", { ...WHOLE, committed: 1, synced: 3 }, { present: 3 }, "unsafe", ["would-skip", REREAD]],
  ["bad bytes among the checkpoints", { ...WHOLE, synced: null, checkpoint: 0 }, { present: 3 }, "unknown", ["groups-unchecked"],
    ({ facts }) => (valueIn(facts, "checkpoints").undecodable = 1)],
  ["checkpoints read in part", { ...WHOLE, synced: null }, { present: 3 }, "unknown", ["groups-unchecked"],
    ({ facts }) => (valueIn(facts, "checkpoints").complete = false)],
  ["a position only on the target", { ...WHOLE, committed: null, synced: 3 }, { present: 3 }, "unknown", ["groups-unchecked"]],
  ["records that the group has yet to read, trimmed from the target before the window", { source: "abcd", target: "cd", committed: 1 }, { present: 2 }, "unknown", ["groups-unchecked"],
    ({ facts }) => Object.assign(valueIn(facts, "bounds").partitions[0] ?? {}, { windowStart: 2n })],
  ["a misspelt group", { ...WHOLE, committed: null }, { present: 3 }, "unknown", ["groups-unchecked"]],
  ["no group at all", WHOLE, { present: 3 }, "unknown", ["groups-unchecked"], ({ facts }) => (facts.mirrorGroups = observed([], []))],
];

function diagnosed(story: Mirrored, change?: (world: World) => void): Diagnosis {
  const world = mirroredWorld(story);
  change?.(world);
  return diagnose(world.scope, world.facts);
}

const findingsOf = ({ stages }: Diagnosis) => stages.find(({ id }) => id === "mirror")?.findings ?? [];

it.each(ROWS)("%s", (...[, story, counts, answer, rules, change]) => {
  const diagnosis = diagnosed(story, typeof change === "function" ? change : undefined);
  const filled = Object.entries(diagnosis.accounting ?? {}).filter(([name, count]) => name !== "total" && count > 0);
  expect(Object.fromEntries(filled)).toEqual(counts);
  expect(findingsOf(diagnosis).map(({ rule }) => rule.replace("mirror.", ""))).toEqual(rules);
  expect(diagnosis.failover?.answer).toBe(answer);
  if (answer === "unknown") expect(diagnosis.outcome).toBe("cannot-tell");
  expect(diagnosis.verdict.headline).toBe(diagnosis.failover?.headline);
});

it.each<[string, Mirrored, object]>([
  ["behind the commit", { source: "a!b!c!d", target: "abcd", committed: 6, synced: 1 }, { reread: 2, skipped: 0 }],
  ["past the commit", { source: "abcd", target: "a!b!c!d", committed: 1, synced: 6 }, { reread: 0, skipped: 2 }],
  ["ahead of the mirror", { source: "abcd", target: "ab", committed: 4, synced: 1 }, { reread: 1, skipped: 0 }],
  ["in a repeated stretch", { source: "abcd", target: "abcbcd", committed: 2, synced: 3 }, { reread: 1, skipped: 0 }],
  [
    "absent",
    { source: "abcde", target: "zabcd", committed: 1, synced: null },
    { resume: "reset", reread: 1, skipped: 3 },
  ],
  ["across unread offsets", { source: "###d", target: "###d", committed: 3, synced: 0 }, { reread: 3, exact: false }],
])("a failover with the position on the target %s", (_, story, row) => {
  expect(diagnosed(story).failover?.groups[0]?.partitions).toMatchObject([{ exact: true, ...row }]);
});

it("the default exclusion is the first cause for a Connect group, and no cause for another", () => {
  const causesFor = (group: string) => findingsOf(diagnosed({ ...WHOLE, synced: null, group }))[0]?.detail;
  expect(causesFor("connect-orders-sink")).toMatch(/Likely causes: the default `groups.exclude`/);
  expect(causesFor("billing")).not.toContain("connect-.*");
});

it("a record of a kind that is never copied may be filtered, and is by design once `skips` names it", () => {
  const countsWith = (change: object) =>
    diagnosed({ source: "abcd", target: "ad" }, ({ facts }) => {
      Object.assign(valueIn(facts, "mirrorRecords").source.get(0)?.records[1] ?? {}, change);
    }).accounting;
  expect(countsWith({ kind: "probe" })).toMatchObject({ lost: 1, unknown: 1 });
  expect(countsWith({ filtered: true })).toMatchObject({ lost: 1, byDesign: 1 });
});

it("the plan saves lost records from the source", () => {
  const { plan } = diagnosed({ source: "abcd", target: "ad" });
  expect(plan?.steps.map(({ kind }) => kind)).toEqual(["stop-loss", "save", "replay", "verify"]);
  expect(plan?.files).toMatchObject([
    { topic: "orders", reads: [{ topic: "orders", firstOffset: "1", lastOffset: "2" }] },
  ]);
});

it("where the pipeline reads the copy, what has not crossed joins the accounting and the plan once", () => {
  const { accounting, ranges, plan, failover } = diagnosed({ source: "abcdef", target: "acDe" }, ({ scope, facts }) => {
    Object.assign(scope, { destination: "table", mirror: { ...scope.mirror, direction: "in" } });
    facts.bounds = observed(valueIn(facts, "mirrorTarget").bounds, []);
    facts.mirrorGroups = observed([], []);
    facts.table = worldOf({ partitions: [] }).facts.table;
  });
  expect(accounting).toMatchObject({ total: 6, lost: 1, pending: 1 });
  expect(ranges.filter(({ cluster }) => cluster === "A")).toMatchObject([
    { topic: "orders", firstOffset: "1", bucket: "lost" },
    { topic: "orders", firstOffset: "5", bucket: "pending" },
  ]);
  expect(plan?.files).toMatchObject([
    { topic: "orders", cluster: "A", reads: [{ firstOffset: "1", lastOffset: "1" }] },
  ]);
  expect(failover).toBeUndefined();
});

/** The copy has these letters, and the table has a row for each of them. */
function throughTable(source: string, target: string, engine = "MergeTree"): Diagnosis {
  const mirrored = mirroredWorld({ source, target, targetStart: 0 });
  const { scope, facts } = worldOf({ partitions: [[{ story: "written", size: target.length }]] });
  const { mirrorSource, mirrorTarget, mirrorRecords } = mirrored.facts;
  const mirror = mirrored.scope.mirror && { ...mirrored.scope.mirror, direction: "in" as const };
  valueIn(facts, "table").engine = engine;
  const rows = valueIn(facts, "rows").byId;
  const [row] = [...rows.values()].flat();
  for (const [index, record] of allRecords(facts.records).entries()) {
    const id = target.charAt(index);
    Object.assign(record, { id, digest: id.charCodeAt(0), eventMs: row?.eventMs });
    if (row) rows.set(id, [{ ...row, count: target.split(id).length - 1 }]);
  }
  return diagnose({ ...scope, mirror }, { ...facts, mirrorSource, mirrorTarget, mirrorRecords });
}

it("a repeat that a sink wrote is a duplicate row, and not another record", () => {
  const { accounting, outcome } = throughTable("abc", "ababc");
  expect({ outcome, ...accounting }).toMatchObject({ outcome: "rows-wrong", total: 3, present: 3, duplicates: 2 });
});

it("a record that never crossed gets no command where its row could replace a newer one", () => {
  const stepsFor = (engine: string) => throughTable("abcd", "acd", engine).plan?.steps.map(({ kind }) => kind);
  expect(stepsFor("MergeTree")).toEqual(["stop-loss", "save", "replay", "verify"]);
  expect(stepsFor("ReplacingMergeTree")).toEqual(["stop-loss", "resend", "verify"]);
});

it("a record dropped before the topic is never taken for the copy at its offset in a later run", () => {
  const [before, after] = [sampleRun(throughTable("abcd", "acd")), sampleRun(throughTable("abcd", "acd"))];
  expect(compareRuns(before, after)).toMatchObject({
    missingBefore: 1,
    stillMissing: 1,
    recovered: 0,
    newlyMissing: 0,
  });
});

it("any mixture of drops, repeats and a backlog is counted exactly, whatever the offsets", () => {
  const history = fc.array(fc.constantFrom("copied", "copied", "dropped", "twice"), { maxLength: 18 });
  const property = fc.property(history, fc.nat(5), fc.nat(1000), (middle, waiting, targetStart) => {
    const reasons = ["copied", ...middle, "copied"];
    const source = "abcdefghijklmnopqrstuvwxyz".slice(0, reasons.length + waiting);
    const target = reasons.map((reason, at) =>
      source.charAt(at).repeat(["dropped", "copied", "twice"].indexOf(reason)),
    );
    const count = (reason: string): number => reasons.filter((own) => own === reason).length;
    expect(diagnosed({ source, target: target.join(""), targetStart }).accounting).toMatchObject({
      total: source.length,
      lost: count("dropped"),
      duplicates: count("twice"),
      pending: waiting,
      unknown: 0,
    });
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});
