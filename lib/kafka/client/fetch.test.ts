import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { spanAt, unite, type Span } from "@/lib/model/span";
import { Fetcher, type Send } from "./fetch";
import { decodeFetch } from "./own-requests";
import { READ_COMMITTED } from "./protocol";
import { batchesIn, recordsOf } from "./record-batch";

// Real brokers are in test/kafka-*.test.ts. These are the logs and answers that one cannot be made to give on demand.

const RUNS = { seed: 20_261_225, numRuns: 200 };
const FIRST_MS = 1_798_000_000_000;

function varint(value: number): Buffer {
  const bytes: number[] = [];
  for (let left = value < 0 ? -2 * value - 1 : 2 * value; ; left = Math.floor(left / 128)) {
    bytes.push((left % 128) + (left >= 128 ? 128 : 0));
    if (left < 128) return Buffer.from(bytes);
  }
}

const sized = (...parts: Buffer[]): Buffer => Buffer.concat([varint(Buffer.concat(parts).length), ...parts]);

/** Each record's value is its offset, and its time is that many days before the batch's. */
function batch(start: number, kept: boolean[], gzip = false): Buffer {
  const records = kept.flatMap((isKept, delta) => {
    const value = sized(Buffer.from(String(start + delta)));
    const head = [Buffer.from([0]), varint(-86_400_000 * (start + delta)), varint(delta)];
    return isKept ? [sized(...head, varint(-1), value, varint(0))] : [];
  });
  const body = gzip ? gzipSync(Buffer.concat(records)) : Buffer.concat(records);
  const header = Buffer.alloc(61);
  header.writeBigInt64BE(BigInt(start), 0);
  header.writeInt32BE(49 + body.length, 8);
  header.writeInt8(2, 16);
  header.writeInt16BE(gzip ? 1 : 0, 21);
  header.writeInt32BE(kept.length - 1, 23);
  header.writeBigInt64BE(BigInt(FIRST_MS), 27);
  header.writeInt32BE(records.length, 57);
  return Buffer.concat([header, body]);
}

/** Answers with two batches and half of a third. */
function broker(log: Buffer[], lastStableOffset?: bigint): Send {
  const all = batchesIn(Buffer.concat(log));
  const highWatermark = all.at(-1)?.end ?? 0n;
  return (partition, args) => {
    const asked = args as { isolationLevel: number; topics: [{ partitions: [{ fetchOffset: string }] }] };
    const end = (asked.isolationLevel === READ_COMMITTED ? lastStableOffset : null) ?? highWatermark;
    const rest = all.filter((one) => one.end > BigInt(asked.topics[0].partitions[0].fetchOffset) && one.end <= end);
    const sent = rest.slice(0, 3).map(({ bytes }, index) => (index < 2 ? bytes : bytes.subarray(0, 40)));
    const offsets = { highWatermark, lastStableOffset: lastStableOffset ?? highWatermark };
    const answer = {
      partition,
      errorCode: 0,
      ...offsets,
      abortedTransactions: [],
      batches: batchesIn(Buffer.concat(sent)),
    };
    return Promise.resolve({ clientSideThrottleTime: 0, throttled: false, partitions: [answer] });
  };
}

async function read(send: Send, wanted: [number, Span[]][]) {
  const found = { covered: [] as Span[], offsets: [] as number[], failures: [] as string[] };
  for await (const piece of new Fetcher(send, "orders").read(new Map(wanted))) {
    if ("failure" in piece) {
      found.failures.push(`${piece.partition}: ${String(piece.failure)}`);
      continue;
    }
    found.covered.push(...piece.covered);
    for (const { offset, value, timestampMs } of piece.records) {
      expect([String(value), timestampMs]).toEqual([String(offset), FIRST_MS - 86_400_000 * Number(offset)]);
      found.offsets.push(Number(offset));
    }
  }
  return { ...found, covered: unite(found.covered) };
}

const span = (start: number, end: number): Span => ({ start: BigInt(start), end: BigInt(end) });

test("any spans of a compacted log give each of their records once, in order", async () => {
  const shape = fc.record({
    gap: fc.constantFrom(0, 0, 3, 400),
    kept: fc.array(fc.boolean(), { minLength: 1, maxLength: 8 }),
    gzip: fc.boolean(),
  });
  const cuts = fc.array(fc.tuple(fc.nat(), fc.integer({ min: 1, max: 500 })), { maxLength: 6 });
  await fc.assert(
    fc.asyncProperty(fc.array(shape, { minLength: 1, maxLength: 12 }), cuts, async (shapes, places) => {
      let end = 0;
      const present: number[] = [];
      const log = shapes.map(({ gap, kept, gzip }) => {
        const start = end + gap;
        end = start + kept.length;
        present.push(...kept.flatMap((isKept, delta) => (isKept ? [start + delta] : [])));
        return batch(start, kept, gzip);
      });
      const wanted = unite(places.map(([at, size]) => span(at % end, Math.min(end, (at % end) + size))));
      const offsets = present.filter((offset) => spanAt(wanted, BigInt(offset)));
      expect(await read(broker(log), [[0, wanted]])).toEqual({ covered: wanted, offsets, failures: [] });
    }),
    RUNS,
  );
});

test("side by side, partitions take turns, each is read whole and in order, and one that fails stops no other", async () => {
  const log = Array.from({ length: 30 }, (_, index) => batch(100 * index, Array<boolean>(100).fill(true)));
  const healthy = broker(log);
  const send: Send = (partition, args) =>
    partition === 3 ? Promise.reject(new Error("Down")) : healthy(partition, args);
  const wanted = new Map(Array.from({ length: 20 }, (_, partition) => [partition, [span(5, 1500), span(2000, 2990)]]));
  const turns: number[] = [];
  const offsets = new Map<number, number[]>();
  for await (const piece of new Fetcher(send, "orders").readSideBySide(wanted)) {
    turns.push(piece.partition);
    const own = "failure" in piece ? [-1] : piece.records.map(({ offset }) => Number(offset));
    offsets.set(piece.partition, [...(offsets.get(piece.partition) ?? []), ...own]);
  }

  const { offsets: alone } = await read(healthy, [[0, wanted.get(0) ?? []]]);
  expect(alone).toHaveLength(2485);
  expect(offsets).toEqual(new Map([...wanted.keys()].map((partition) => [partition, partition === 3 ? [-1] : alone])));
  expect(turns.slice(0, 9)).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 0]);
});

test("a hole that reaches up to an open transaction is read across", async () => {
  const log = [batch(0, [true]), batch(5, [true, true])];
  expect(await read(broker(log, 5n), [[0, [span(0, 7)]]])).toMatchObject({ covered: [span(0, 7)], offsets: [0, 5, 6] });
});

test("an empty answer below the end of the log is a failure of that partition, and no hole", async () => {
  const whole = broker([batch(0, [true, true])]);
  const send: Send = async (partition, args) => {
    const answer = await whole(partition, args);
    return partition === 0
      ? { ...answer, partitions: answer.partitions.map((own) => ({ ...own, batches: [] })) }
      : answer;
  };
  const { failures, ...rest } = await read(send, [
    [0, [span(0, 2)]],
    [1, [span(1, 2)]],
  ]);
  expect(failures).toEqual([expect.stringContaining("0: Error: Kafka sent nothing for offset 0, though its log")]);
  expect(rest).toEqual({ covered: [span(1, 2)], offsets: [1] });
});

/** Answers with no records, and keeps the wait of each fetch. */
function silentBroker(highWatermark: bigint, waits: number[] = []): Send {
  return (partition, args) => {
    waits.push((args as { maxWaitTime: number }).maxWaitTime);
    const offsets = { highWatermark, lastStableOffset: highWatermark };
    const answer = { partition, errorCode: 0, ...offsets, abortedTransactions: [], batches: [] };
    return Promise.resolve({ clientSideThrottleTime: 0, throttled: false, partitions: [answer] });
  };
}

test("an empty answer that does not know the end of the log is a failure too", async () => {
  expect((await read(silentBroker(-1n), [[0, [span(0, 2)]]])).failures).toHaveLength(1);
});

test("a remote store that hangs soon gets only a short wait", async () => {
  const waits: number[] = [];
  const wanted = new Map([0, 1, 2].map((partition) => [partition, [span(0, 2)]]));
  for await (const piece of new Fetcher(silentBroker(2n, waits), "orders", 5000).read(wanted, 1))
    expect(piece).toHaveProperty("failure");
  expect(waits).toEqual([5000, 5000, 5000, 5000, 500, 500, 500, 500, 500]);
});

test("a message from before Kafka 0.11 is read", async () => {
  const message = Buffer.from(
    `${"7".padStart(16, "0")}000000170000000001 00 ${FIRST_MS.toString(16).padStart(16, "0")} ffffffff 00000001 78`.replaceAll(
      " ",
      "",
    ),
    "hex",
  );
  const [old] = batchesIn(message);
  const records = old && (await recordsOf(old, [span(0, 9)], { partition: 0, aborted: false }));
  expect(records).toMatchObject([{ offset: 7n, timestampMs: FIRST_MS, key: null, value: Buffer.from("x") }]);
});

describe("rubbish", () => {
  test("in a batch's count or lengths is refused, and never passes for fewer records", async () => {
    const whole = batch(0, [true, true, true]);
    await fc.assert(
      fc.asyncProperty(fc.constantFrom(57, 58, 59, 60, 61), fc.nat(255), async (at, byte) => {
        fc.pre(whole[at] !== byte);
        const bytes = Buffer.from(whole).fill(byte, at, at + 1);
        const [damaged] = batchesIn(bytes);
        await expect(damaged && recordsOf(damaged, [span(0, 3)], { partition: 0, aborted: false })).rejects.toThrow();
      }),
      RUNS,
    );
  });

  test("in place of an answer throws an error or holds no record", () => {
    fc.assert(
      fc.property(fc.uint8Array({ maxLength: 200 }), fc.integer({ min: 4, max: 11 }), (bytes, version) => {
        let batches: unknown[] = [];
        try {
          batches = decodeFetch(Buffer.from(bytes), version).partitions.flatMap((own) => own.batches);
        } catch (error) {
          expect(error).toBeInstanceOf(Error);
        }
        expect(batches).toEqual([]);
      }),
      RUNS,
    );
  });
});
