import { expect, it } from "vitest";
import type { TopicBounds } from "@/lib/model/facts/kafka";
import { gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { offsetsRestarted } from "./insert/collect-restart";
import { takeInStrays } from "./kafka/collect-strays";

// A broker cannot be made to fail between two given calls of a run, so its answers are written out here.
const WINDOW = { fromMs: 0, toMs: 1000 };
const endingAt = (highWatermark: bigint): Observed<TopicBounds> =>
  observed(
    { partitions: [{ partition: 0, logStart: 0n, windowStart: 0n, windowEnd: 3n, highWatermark }], unreadable: [] },
    [],
  );

it.each([
  [[], true],
  [["Partition 0: It has no leader."], false],
])("the window's end is known when reading past it had the problems %j: %s", async (problems, known) => {
  const topic = { read: () => Promise.resolve(observed({ read: new Map<number, never>(), problems }, [])) };
  expect((await takeInStrays(topic, endingAt(10n), WINDOW)).ok).toBe(known);
});

it.each<[string, Observed<TopicBounds>, boolean | null]>([
  ["new traffic", endingAt(20n), false],
  ["a restart", endingAt(10n), true],
  ["unknown when Kafka does not answer", gap("Down.", "Start it."), null],
  [
    "unknown when the partition does not",
    observed({ partitions: [], unreadable: [{ partition: 0, problem: "No leader." }] }, []),
    null,
  ],
])("logged offsets past the end are %s", async (_name, later, restarted) => {
  const logged = [{ partition: 0, start: 0n, end: 20n }];
  const topic = { bounds: () => Promise.resolve(later) };
  expect(valueOf(await offsetsRestarted(endingAt(10n), logged, topic, WINDOW))).toBe(restarted);
});
