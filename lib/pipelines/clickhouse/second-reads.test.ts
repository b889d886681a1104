import { expect, it } from "vitest";
import { takeInStrays } from "@/lib/kafka/topic/collect";
import type { TopicBounds } from "@/lib/model/facts/kafka";
import { gap, observed, valueOf, type Observed } from "@/lib/model/observed";
import { loggedPastEnd } from "./ledger/collect-ledger";

// A broker cannot be made to fail between two given calls of a run, so its answers are written out here.
const WINDOW = { fromMs: 0, toMs: 1000 };
const endingAt = (highWatermark: bigint): Observed<TopicBounds> =>
  observed(
    { partitions: [{ partition: 0, logStart: 0n, windowStart: 0n, windowEnd: 3n, highWatermark }], unreadable: [] },
    [],
  );

it("a partition whose records after the window cannot be read is left out, and the others are kept", async () => {
  const partitions = [0, 1].map((partition) => ({
    partition,
    logStart: 0n,
    windowStart: 0n,
    windowEnd: 3n,
    highWatermark: 10n,
  }));
  const read = new Map([
    [0, [{ start: 3n, end: 5n }]],
    [1, [{ start: 3n, end: 10n }]],
  ]);
  const topic = { read: () => Promise.resolve(observed({ read, problems: ["Partition 0: It has no leader."] }, [])) };
  const bounds = valueOf(await takeInStrays(topic, observed({ partitions, unreadable: [] }, []), WINDOW));
  expect(bounds?.partitions).toEqual([partitions[1]]);
  expect(bounds?.unreadable.map(({ partition }) => partition)).toEqual([0]);
  expect(bounds?.unreadable[0]?.problem).toContain("no leader");
});

it.each<[string, Observed<TopicBounds>, object[] | null]>([
  ["new traffic", endingAt(20n), []],
  ["a restart", endingAt(10n), [{ partition: 0, start: 19n, end: 20n }]],
  ["unknown when Kafka does not answer", gap("Down.", "Start it."), null],
  [
    "unknown when the partition does not",
    observed({ partitions: [], unreadable: [{ partition: 0, problem: "No leader." }] }, []),
    null,
  ],
])("logged offsets past the end are %s", async (_name, later, restarted) => {
  const logged = [{ partition: 0, start: 0n, end: 20n }];
  const topic = { bounds: () => Promise.resolve(later) };
  expect(valueOf(await loggedPastEnd(endingAt(10n), logged, topic, WINDOW))).toEqual(restarted);
});
