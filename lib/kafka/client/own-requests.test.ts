import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { OWN_REQUESTS } from "./own-requests";
import { patchKafkajs } from "./patches";

const SEEDED = { seed: 1, numRuns: 150 };

type Bytes = number | Bytes[];

const int = (size: number, value: number | bigint): Bytes => [
  ...Buffer.from(
    BigInt.asUintN(8 * size, BigInt(value))
      .toString(16)
      .padStart(2 * size, "0"),
    "hex",
  ),
];
const varint = (value: number): Bytes => (value < 128 ? value : [128 + (value % 128), varint(value >> 7)]);
const text = (value: string): Bytes => [int(2, Buffer.byteLength(value)), ...Buffer.from(value)];
const list = (items: Bytes[]): Bytes => [int(4, items.length), items];
const compact = (items: Bytes[]): Bytes => [varint(items.length + 1), items];
const flat = (bytes: Bytes): number[] => (typeof bytes === "number" ? [bytes] : bytes.flatMap(flat));

const name = fc.string({ unit: "grapheme", maxLength: 50, size: "max" });
const errorCode = fc.integer({ min: -1, max: 120 });
const few = <T>(one: fc.Arbitrary<T>): fc.Arbitrary<T[]> => fc.array(one, { maxLength: 4 });
const tags = few(fc.uint8Array()).map((all): Bytes => [all.length, all.map((one, tag) => [tag, one.length, ...one])]);

const logDirs = few(fc.record({ errorCode, dir: name, partitions: few(fc.nat()) })).map((meant) => {
  const replica = (partition: number): Bytes => [int(4, partition), int(8, 1), int(8, 0), 0];
  const dirs = meant.map((one) => [
    int(2, one.errorCode),
    text(one.dir),
    list([[text("orders"), list(one.partitions.map(replica))]]),
  ]);
  return { meant, bytes: [int(4, 0), list(dirs)] };
});

const offset = fc.bigInt(-1n, 2n ** 63n - 1n).map(String);
const epochEnds = few(fc.record({ errorCode, partition: fc.nat(), offset })).map((meant) => {
  const ends = meant.map((one) => [
    int(2, one.errorCode),
    int(4, one.partition),
    int(4, 3),
    int(8, BigInt(one.offset)),
  ]);
  return { meant, bytes: [int(4, 0), list([[text("orders"), list(ends)]])] };
});

const identities = fc
  .tuple(errorCode, fc.bigInt(0n, 2n ** 128n - 1n), few(fc.nat()), few(name), tags)
  .map(([code, id, epochs, hosts, tagged]) => {
    const short = (value: string): Bytes => compact([...Buffer.from(value)]);
    const nodes = compact([int(4, 1)]);
    const partitions = epochs.map((epoch, at) => [
      int(2, 0),
      int(4, at),
      int(4, 1),
      int(4, epoch),
      nodes,
      nodes,
      1,
      tagged,
    ]);
    const topic = [int(2, code), short("orders"), int(16, id), 0, compact(partitions), int(4, 0), tagged];
    const brokers = hosts.map((host) => [int(4, 1), short(host), int(4, 9092), 0, tagged]);
    return {
      meant: {
        errorCode: code,
        topicId: id === 0n ? null : Buffer.from(flat(int(16, id))).toString("base64url"),
        epochs: new Map(epochs.entries()),
      },
      bytes: [tagged, int(4, 0), compact(brokers), short("cluster"), int(4, 1), compact([topic]), int(4, 0), tagged],
    };
  });

describe.each<[keyof typeof OWN_REQUESTS, fc.Arbitrary<{ meant: unknown; bytes: Bytes }>]>([
  ["DescribeLogDirs", logDirs],
  ["OffsetForLeaderEpoch", epochEnds],
  ["TopicIdentity", identities],
])("an answer to %s", (api, answers) => {
  patchKafkajs();
  const decode = (bytes: number[]): unknown => OWN_REQUESTS[api]?.decode(Buffer.from(bytes));

  it("decodes to what was encoded", () => {
    const property = fc.property(answers, ({ meant, bytes }) => {
      expect(decode(flat(bytes))).toEqual(meant);
    });
    fc.assert(property, SEEDED);
  });

  it("is refused when it is cut short, or goes on past its end", () => {
    const property = fc.property(answers, fc.nat(40), ({ bytes }, less) => {
      const whole = flat(bytes);
      expect(() => decode(whole.slice(0, Math.max(0, whole.length - 1 - less)))).toThrow();
      expect(() => decode([...whole, 0])).toThrow();
    });
    fc.assert(property, SEEDED);
  });

  it("is refused where a list claims more items than there are bytes", () => {
    const counts = api === "TopicIdentity" ? varint(2 ** 31 - 1) : [int(4, 0), int(4, 2 ** 31 - 1)];
    expect(() => decode(flat([counts, 0, 0]))).toThrow("not Kafka's protocol");
  });
});
