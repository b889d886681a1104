import { expect, test } from "vitest";
import { addRanges, fewSpans } from "./partition-spans";

const span = (partition: number, start: number, end: number) => ({ partition, start: BigInt(start), end: BigInt(end) });

test("too many spans are joined across their narrowest gaps, and never across partitions", () => {
  const spans = [span(0, 0, 5), span(0, 100, 105), span(0, 107, 110), span(1, 111, 112), span(1, 150, 151)];

  expect(fewSpans(spans, 5)).toEqual(spans);
  expect(fewSpans(spans, 3)).toEqual([span(0, 0, 5), span(0, 100, 110), span(1, 111, 151)]);
  expect(fewSpans(spans, 1)).toEqual([span(0, 0, 110), span(1, 111, 151)]);
});

test("the ranges of several slices are joined where they touch, and counted where they overlap", () => {
  const range = (...[partition, start, end, times]: [number, number, number, number]) => ({
    ...span(partition, start, end),
    times,
  });
  const ranges = [range(1, 0, 5, 1), range(0, 10, 20, 1), range(0, 0, 10, 1), range(0, 15, 25, 2), range(0, 30, 31, 1)];

  expect(addRanges(ranges)).toEqual([
    range(0, 0, 15, 1),
    range(0, 15, 20, 3),
    range(0, 20, 25, 2),
    range(0, 30, 31, 1),
    range(1, 0, 5, 1),
  ]);
});
