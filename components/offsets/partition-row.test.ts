import fc from "fast-check";
import { expect, test } from "vitest";
import type { MapSegment } from "@/lib/model/offset-map";
import { layOut } from "./partition-row";

function segmentsOf(start: bigint, spans: bigint[]): MapSegment[] {
  let next = start;
  return spans.map((span) => {
    const bounds = { firstOffset: String(next), lastOffset: String(next + span - 1n) };
    next += span;
    return { ...bounds, bucket: "lost", records: 1, duplicates: 0, method: "ledger", reason: "" };
  });
}

test("one record among a billion is wide enough to click", () => {
  const [, tiny] = layOut(segmentsOf(0n, [500_000_000n, 1n, 500_000_000n]));
  expect(tiny?.widthPercent).toBeGreaterThanOrEqual(2);
  expect(tiny?.leftPercent).toBeCloseTo(49);
});

test("offsets beyond 2^53 keep their proportions", () => {
  expect(layOut(segmentsOf(2n ** 62n, [1n, 3n])).map((placed) => placed.widthPercent)).toEqual([26, 74]);
});

test("segments fill the row without overlapping", () => {
  const spans = fc.array(fc.bigInt(1n, 2n ** 50n), { minLength: 1, maxLength: 300, size: "max" });
  fc.assert(
    fc.property(spans, (lengths) => {
      let edge = 0;
      for (const { leftPercent, widthPercent } of layOut(segmentsOf(0n, lengths))) {
        expect(leftPercent).toBe(edge);
        expect(widthPercent).toBeGreaterThan(0);
        edge += widthPercent;
      }
      expect(edge).toBeCloseTo(100);
    }),
  );
});
