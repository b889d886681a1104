import { describe, expect, it } from "vitest";
import { diagnose } from "@/lib/investigation/diagnose";
import type { Cut, Silence } from "@/lib/model/facts/brokers";
import type { Producer } from "@/lib/model/pipeline";
import {
  FROM_MS,
  NOW_MS,
  valueIn,
  without,
  worldOf,
  type Batch,
  type World,
} from "@/lib/pipelines/clickhouse/classify/history.fixture";
import { keepsOldLeader } from "./config-rules";

type Change = (world: World) => unknown;

const WRITTEN: Batch[] = [{ story: "written", size: 4 }];

function answer(changes: Change[], first = WRITTEN) {
  const world = worldOf({ partitions: [first, WRITTEN, WRITTEN, WRITTEN], settings: { toleratesErrors: false } });
  for (const change of changes) change(world);
  const { outcome, stages, verdict, offsetMap } = diagnose(world.scope, world.facts);
  const findings = stages.find(({ id }) => id === "kafka")?.findings ?? [];
  return {
    outcome,
    verdict,
    offsetMap,
    findings,
    found: findings.map(({ rule, effect }) => `${rule.slice(6)} ${effect}`),
  };
}

const settings =
  (change: object): Change =>
  ({ facts }) =>
    Object.assign(valueIn(facts, "topicSettings"), change);
const declare =
  (producer: Partial<Producer>): Change =>
  ({ scope }) => {
    scope.producer = { acks: null, client: null, version: null, ...producer };
  };
const layout =
  (partition: number, change: object): Change =>
  ({ facts }) =>
    Object.assign(valueIn(facts, "layout").partitions[partition] ?? {}, change);
const dirs =
  (change: object): Change =>
  ({ facts }) =>
    Object.assign(valueIn(facts, "logDirs")[0] ?? {}, change);
const cut =
  (change: Partial<Cut>): Change =>
  ({ facts }) =>
    valueIn(facts, "logHistory").cuts.push({
      partition: 0,
      at: 4n,
      reached: 9n,
      run: "r1",
      noticedMs: NOW_MS,
      fresh: false,
      ...change,
    });
const replaced =
  (atMs: number): Change =>
  ({ facts }) =>
    (valueIn(facts, "logHistory").replacedAfterMs = atMs);
const startAt =
  (windowStart: bigint): Change =>
  ({ facts }) =>
    Object.assign(valueIn(facts, "bounds").partitions[0] ?? {}, { windowStart });

const counts = (...each: number[]): Map<number, number> => new Map(each.entries());
const STEADY = Array.from({ length: 6 }, () => counts(10, 10, 10, 10));
const STICKY = [counts(0, 0, 50, 50), counts(0, 50, 50, 0), counts(0, 0, 50, 50), counts(50, 50, 0, 0)];
const silent =
  (change: Partial<Silence> = {}): Change =>
  ({ facts }) =>
    valueIn(facts, "silences").push({
      partition: 0,
      sinceMs: FROM_MS + 60_000,
      untilMs: NOW_MS,
      resumed: false,
      during: counts(0, 60, 60, 60),
      before: STEADY,
      ...change,
    });

const ONE_REPLICA = layout(0, { replicas: [1], inSync: [1] });
const moved = (partition: number): Change => layout(partition, { leader: 2, inSync: [2, 3], offline: [1] });
const DISK = [dirs({ failed: ["/data-1"] }), moved(0)];
const DISK_FOUND = ["disk-failed failing", "under-replicated warning"];
const BROKER_DOWN: Change = ({ facts }) => valueIn(facts, "logDirs").shift();

it.each<[string, Change[], string[]]>([
  ["a durable topic", [declare({ acks: "all", client: "java" })], []],
  ["one replica", [ONE_REPLICA], ["weak-durability info"]],
  ["min.insync.replicas=1", [settings({ minInSync: 1 })], ["weak-durability info"]],
  ["no word of min.insync.replicas", [settings({ minInSync: undefined })], []],
  ["unclean elections", [settings({ uncleanElection: true })], ["weak-durability info"]],
  ["acks=0", [declare({ acks: "0" })], ["weak-acks info"]],
  [
    "an old sarama",
    [declare({ acks: "1", client: "sarama", version: "1.9" })],
    ["weak-acks info", "faulty-client info"],
  ],
  ["log dirs that are denied", [dirs({ problem: { reason: "No.", remedy: "Ask." } })], ["brokers-unread unknown"]],
  [
    "traffic that was not read",
    [(world) => (world.facts = without(world.facts, ["silences"]))],
    ["brokers-unread unknown"],
  ],
  ["a failed disk", DISK, DISK_FOUND],
  ["a failed disk with nothing of this topic", [dirs({ failed: ["/data-1"] })], ["disk-failed warning"]],
  ["a broker that is down", [moved(0), BROKER_DOWN], ["under-replicated warning"]],
  ["a silence after a failed disk", [...DISK, silent()], ["stale-producer failing", ...DISK_FOUND]],
  ["a failed disk and a sticky partitioner", [...DISK, silent({ before: STICKY })], DISK_FOUND],
  ["a failed disk and little traffic", [...DISK, silent({ during: counts(0, 1, 1, 1) })], DISK_FOUND],
  [
    "an uneven producer that leaves out just the deposed partitions",
    [
      ...DISK,
      moved(1),
      ...[0, 1].map((partition) => silent({ partition, before: STICKY, during: counts(0, 0, 90, 90) })),
    ],
    ["stale-producer failing", ...DISK_FOUND],
  ],
  ["a silence with no fault behind it", [silent()], ["went-quiet warning"]],
  ["a silence from long before the window", [silent({ sinceMs: FROM_MS - 86_400_000 })], []],
  ["a silence of a moment", [silent({ sinceMs: NOW_MS - 2000 })], []],
  ["a silence of all but one partition", [silent({ during: counts(0, 500, 0, 0) })], []],
])("%s", (_name, changes, found) => {
  const outcome = found.includes("stale-producer failing")
    ? "cannot-tell"
    : found.includes("disk-failed failing")
      ? "stage-failing"
      : "all-accounted-for";
  expect(answer(changes)).toMatchObject({ outcome, found });
});

it("does not say that writes succeed where the broker does not say how many replicas they need", () => {
  const { findings } = answer([moved(0), BROKER_DOWN, settings({ minInSync: undefined })]);
  expect(findings.map(({ detail }) => detail)).toEqual([expect.stringContaining("still succeed is not known")]);
});

describe("a log that was cut back", () => {
  const NO_IDS: Change = ({ scope }) => (scope.identity = null);
  it.each<[string, Change[], string, string[]]>([
    ["at the window's end", [cut({})], "cannot-tell", ["log-cut failing"]],
    ["after the window", [cut({ at: 5n })], "all-accounted-for", []],
    ["after the window, and found just now", [cut({ at: 5n, fresh: true })], "stage-failing", ["log-cut failing"]],
    ["before the window", [cut({ at: 1n }), startAt(2n)], "all-accounted-for", []],
    [
      "before a window that reuses its offsets, with no ids",
      [cut({ at: 1n }), startAt(2n), NO_IDS],
      "cannot-tell",
      ["log-cut failing"],
    ],
    ["and idle since before the window", [cut({ noticedMs: FROM_MS }), startAt(4n)], "all-accounted-for", []],
    ["by recreating the topic in the window", [replaced(FROM_MS + 1)], "cannot-tell", ["topic-recreated unknown"]],
    ["by recreating the topic before the window", [replaced(FROM_MS)], "all-accounted-for", []],
  ])("%s", (_name, changes, outcome, found) => {
    expect(answer(changes)).toMatchObject({ outcome, found });
  });

  it("is what the verdict speaks of", () => {
    expect(answer([cut({})]).verdict.detail).toContain("The log of partition 0 was cut back");
  });
});

it.each<Batch["story"]>(["written", "failed", "twice", "shifted", "waiting"])(
  "standing warnings leave the verdict on a batch that is %s as it was",
  (story) => {
    const standing = [ONE_REPLICA, declare({ acks: "0", client: "filebeat" })];
    const batches = [{ story, size: 3 }];
    expect(answer(standing, batches).found).toHaveLength(3);
    expect(answer(standing, batches).verdict).toEqual(answer([], batches).verdict);
  },
);

it("the offset map marks a quiet partition, and no other", () => {
  expect(answer([silent()]).offsetMap.flatMap(({ quiet }) => quiet ?? [])).toEqual([
    expect.stringMatching(/^Quiet since .*01:01:00 UTC, while the other partitions received 180 records\.$/),
  ]);
});

it.each([
  ["sarama", "1.43.2", "yes"],
  ["Shopify/sarama", "1.9.0", "yes"],
  ["sarama", "1.43", "yes"],
  ["sarama", "1.43.3", "no"],
  ["sarama", "1.100", "no"],
  ["sarama", null, "maybe"],
  ["Filebeat", "8.16.1", "yes"],
  ["filebeat", "8.18.0", "maybe"],
  ["filebeat", "9.0.0", "no"],
  ["librdkafka", "1.0", "unknown"],
])("%s %s keeps to the old leader: %s", (client, version, keeps) => {
  expect(keepsOldLeader({ acks: null, client, version })).toBe(keeps);
});
