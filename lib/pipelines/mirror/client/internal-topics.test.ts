import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { decodeCheckpoint, decodeHeartbeat, decodeOffsetSync, type Decoder } from "./internal-topics";

const SEEDED = { seed: 1, numRuns: 200 };

const int = (bytes: number, value: number | bigint): Buffer =>
  Buffer.from(
    BigInt.asUintN(8 * bytes, BigInt(value))
      .toString(16)
      .padStart(2 * bytes, "0"),
    "hex",
  );
const str = (text: string): Buffer => Buffer.concat([int(2, Buffer.byteLength(text)), Buffer.from(text)]);

const name = fc.string({ unit: "grapheme", maxLength: 20 });
const offset = fc.bigInt(0n, 2n ** 63n - 1n);
const place = { topic: name, partition: fc.nat(), upstream: offset, downstream: offset };

interface Encoded {
  meant: object;
  key: Buffer;
  value: Buffer;
}

const encoded = (meant: object, key: Buffer[], value: Buffer[]): Encoded => ({
  meant,
  key: Buffer.concat(key),
  value: Buffer.concat(value),
});

const checkpoints = fc
  .tuple(fc.record({ group: name, ...place }), name)
  .map(([one, metadata]) =>
    encoded(
      one,
      [str(one.group), str(one.topic), int(4, one.partition)],
      [int(2, 0), int(8, one.upstream), int(8, one.downstream), str(metadata)],
    ),
  );
const syncs = fc
  .record(place)
  .map((one) => encoded(one, [str(one.topic), int(4, one.partition)], [int(8, one.upstream), int(8, one.downstream)]));
const heartbeats = fc
  .record({ sourceAlias: name, targetAlias: name, sentMs: fc.nat() })
  .map((one) => encoded(one, [str(one.sourceAlias), str(one.targetAlias)], [int(2, 0), int(8, one.sentMs)]));

describe.each<[string, Decoder<object>, fc.Arbitrary<Encoded>]>([
  ["a checkpoint", decodeCheckpoint, checkpoints],
  ["an offset sync", decodeOffsetSync, syncs],
  ["a heartbeat", decodeHeartbeat, heartbeats],
])("%s", (_, decode, records) => {
  it("decodes to what was encoded", () => {
    const property = fc.property(records, ({ meant, key, value }) => {
      expect(decode(key, value)).toEqual({ ...meant });
    });
    fc.assert(property, SEEDED);
  });

  it("is refused when cut short, too long, without a key, or with a first bit that no writer sets", () => {
    const property = fc.property(records, fc.nat(), ({ key, value }, cut) => {
      const damaged = (bytes: Buffer): Buffer[] => [
        bytes.subarray(0, cut % bytes.length),
        Buffer.concat([bytes, int(1, 0)]),
        Buffer.concat([int(1, 0x80), bytes.subarray(1)]),
      ];
      for (const bad of [...damaged(key), null]) expect(decode(bad, value)).toBeNull();
      for (const bad of damaged(value)) expect(decode(key, bad)).toBeNull();
    });
    fc.assert(property, SEEDED);
  });

  it("is not found in noise", () => {
    const noise = fc.uint8Array({ maxLength: 60 }).map((bytes) => Buffer.from(bytes));
    fc.assert(
      fc.property(noise, noise, (key, value) => decode(key, value) === null),
      SEEDED,
    );
  });
});
