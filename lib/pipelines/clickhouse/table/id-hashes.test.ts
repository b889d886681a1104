import fc from "fast-check";
import { expect, test } from "vitest";
import { hashOf, IdHashes } from "./id-hashes";

test("exactly the records that share an id are taken back, once", () => {
  const partitions = fc.array(fc.array(fc.nat(40).map(String), { maxLength: 30 }), { maxLength: 4 });
  fc.assert(
    fc.property(partitions, (ids) => {
      const hashes = new IdHashes();
      for (const [partition, own] of ids.entries()) hashes.add(partition, 100n, Float64Array.from(own, hashOf));
      const isShared = (id: string): boolean => ids.flat().filter((other) => other === id).length > 1;
      const expected = ids.flatMap((own, partition) =>
        own.flatMap((id, index) => (isShared(id) ? [`${partition}:${100 + index}`] : [])),
      );
      const taken = hashes
        .take(hashes.repeated())
        .flatMap(({ partition, start, end }) =>
          Array.from({ length: Number(end - start) }, (_, index) => `${partition}:${Number(start) + index}`),
        );
      expect(taken).toEqual(expected);
      expect(hashes.repeated().size).toBe(0);
    }),
    { seed: 20_261_225, numRuns: 100 },
  );
});

test("among hashes that often share a slot, every repeat is found and nothing else", () => {
  const ids = Array.from({ length: 600_000 }, (_, index) => String(7_542_268_292_657_760_000n + BigInt(index)));
  const repeats = ids.filter((_, index) => index % 10_000 === 0);
  const hashes = new IdHashes();
  hashes.add(0, 0n, Float64Array.from(ids, hashOf));
  hashes.add(1, 0n, Float64Array.from(repeats, hashOf));
  expect(hashes.repeated()).toEqual(new Set(repeats.map(hashOf)));
});

test("repeats are found where every hash falls in one slot", () => {
  const low = Float64Array.from({ length: 1000 }, (_, index) => index * 2 ** 32);
  const hashes = new IdHashes();
  hashes.add(0, 0n, low);
  hashes.add(1, 0n, Float64Array.of(0, 999 * 2 ** 32, 5));
  expect(hashes.repeated()).toEqual(new Set([0, 999 * 2 ** 32]));
});
