import fc from "fast-check";
import { expect, it } from "vitest";
import { intersect, spanAt, subtract, unite, type Span } from "./span";

const BASE = 2n ** 60n;
const spans = fc.array(
  fc
    .tuple(fc.bigInt(0n, 30n), fc.bigInt(0n, 8n))
    .map(([start, size]) => ({ start: BASE + start, end: BASE + start + size })),
);
const ALL = Array.from({ length: 40 }, (_, index) => BASE + BigInt(index));
const holds = (list: Span[], offset: bigint) => list.some(({ start, end }) => start <= offset && offset < end);

it("treats spans as sets of offsets, also past 2^53", () => {
  fc.assert(
    fc.property(spans, spans, (a, b) => {
      const [united, left, both] = [unite(a), subtract(a, b), intersect(a, b)];
      for (const offset of ALL) {
        expect(spanAt(united, offset) !== null).toBe(holds(a, offset));
        expect(holds(left, offset)).toBe(holds(a, offset) && !holds(b, offset));
        expect(holds(both, offset)).toBe(holds(a, offset) && holds(b, offset));
      }
      expect(united.filter((span, index) => span.end >= (united[index + 1]?.start ?? 2n * BASE))).toEqual([]);
    }),
    { seed: 1, numRuns: 100 },
  );
});
