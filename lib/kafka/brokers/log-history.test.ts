import { expect, it } from "vitest";
import type { Cut, EarlierSample } from "@/lib/model/facts/brokers";
import { historyOf, type Comparison, type LogNow } from "./log-history";

const [THEN_MS, NOW_MS] = [1000, 2000];
const SAMPLE: EarlierSample = {
  brokers: ["a:9092"],
  topic: "orders",
  clusterId: "c1",
  run: "r1",
  atMs: THEN_MS,
  topicId: "t1",
  ends: [{ partition: 0, highWatermark: 20n, epoch: 1 }],
  history: null,
  whole: true,
};
const WITHOUT_IDS = { topicId: null, ends: [{ partition: 0, highWatermark: 20n, epoch: null }] };
const CUT: Cut = { partition: 0, at: 12n, reached: 20n, run: "r1", noticedMs: NOW_MS, fresh: true };
const KNOWN = { cuts: [{ ...CUT, noticedMs: THEN_MS }], replacedAfterMs: null };

const log = (end: bigint, epoch: number | null, committed: bigint | null = null): LogNow => ({
  partition: 0,
  end,
  committed,
  term: epoch === null ? null : { partition: 0, epoch, start: epoch === 0 ? 0n : 12n, end },
});
const against = (sample: Partial<EarlierSample>, epochEnd?: bigint, holdsOlder = false): Comparison[] => [
  { sample: { ...SAMPLE, ...sample }, epochEnds: new Map(epochEnd === undefined ? [] : [[0, epochEnd]]), holdsOlder },
];
const afterTheCut = { ends: [{ partition: 0, highWatermark: 12n, epoch: 3 }], history: KNOWN };

it.each<[string, LogNow, Comparison[], Cut[] | "recreated"]>([
  ["a log that only grew", log(30n, 1, 25n), against({}, 30n), []],
  ["a clean election", log(30n, 2), against({}, 20n), []],
  ["an end below the sample", log(12n, 3), against({}, 12n), [CUT]],
  ["a log that has grown again", log(50n, 3), against({}, 12n), [CUT]],
  ["an end below the commit", log(14n, 3, 20n), [], [{ ...CUT, run: null }]],
  ["both signs of one cut", log(14n, 3, 18n), against({}, 12n), [CUT]],
  ["a commit past the end with no election ever", log(14n, 0, 20n), [], []],
  ["a cut that is handed on", log(50n, 3), against(afterTheCut, 50n), [{ ...CUT, noticedMs: THEN_MS, fresh: false }]],
  ["a known cut that the commit is still past", log(12n, 3, 20n), against(afterTheCut, 12n), KNOWN.cuts],
  ["another id", log(3n, 2), against({ topicId: "t0", history: KNOWN }), "recreated"],
  ["a sample from an old broker", log(12n, 3), against(WITHOUT_IDS), [CUT]],
  ["a sample from an old broker and no election ever", log(12n, 0), against(WITHOUT_IDS), "recreated"],
  ["an old broker that holds older records", log(12n, null), against(WITHOUT_IDS, undefined, true), [CUT]],
  ["an old broker that holds none", log(12n, null), against(WITHOUT_IDS), "recreated"],
])("%s", (_name, now, earlier, answer) => {
  expect(historyOf([now], "t1", earlier, NOW_MS)).toEqual(
    answer === "recreated" ? { cuts: [], replacedAfterMs: THEN_MS } : { cuts: answer, replacedAfterMs: null },
  );
});
