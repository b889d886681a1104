import { expect, it } from "vitest";
import { stretched, withinEdges } from "./collect-edges";

const byTime = { partition: 0, logStart: 10n, highWatermark: 100n, windowStart: 40n, windowEnd: 60n };

it.each([
  ["records that came late", "35", null, false, [35n, 60n]],
  ["records behind one from a fast clock", "40", "80", false, [40n, 80n]],
  ["nothing that was checked already", "50", null, true, [50n, 60n]],
  ["offsets that may have been used again", "50", null, false, [40n, 60n]],
  ["an empty window, past what was checked", "70", null, true, [70n, 70n]],
  ["only what the log holds", "0", "500", true, [10n, 100n]],
])("a check's window takes in %s", (_name, first, next, sameLog, expected) => {
  const { windowStart, windowEnd } = stretched(byTime, { partition: 0, epoch: 0, first, next }, sameLog);
  expect([windowStart, windowEnd]).toEqual(expected);
});

it.each([
  ["the same topic", "life 1", [35n, 80n]],
  ["a recreated topic, where they name other records", "life 2", [10n, 60n]],
])("a check's edges in %s", (_name, topicId, expected) => {
  const partitions = [{ partition: 0, epoch: 0, first: "35", next: "80" }];
  const edges = { topic: "orders", clusterId: "cluster", topicId: "life 1", partitions };
  const [own] = withinEdges([byTime], edges, { topicId, terms: [] });
  expect([own?.windowStart, own?.windowEnd]).toEqual(expected);
});
