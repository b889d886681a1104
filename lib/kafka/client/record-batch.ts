import Decoder from "kafkajs/src/protocol/decoder.js";
import { lookupCodecByAttributes } from "kafkajs/src/protocol/message/compression/index.js";
import decodeMessageSet from "kafkajs/src/protocol/messageSet/decoder.js";
import type { Span } from "@/lib/model/span";

// kafkajs decodes every record of an answer, wanted or not, and goes through text for each number. The layout is that
// of DefaultRecordBatch and DefaultRecord in Kafka's source.

const AT = { length: 8, magic: 16, attributes: 21, lastDelta: 23, firstMs: 27, lastMs: 35, producer: 43, count: 57 };
const PREFIX_BYTES = 12;
const HEADER_BYTES = 61;
const BATCH_MAGIC = 2;
const LOG_APPEND_TIME = 0x08;
const TRANSACTIONAL = 0x10;
const CONTROL = 0x20;

/** Its offsets include those that compaction has emptied. */
export interface RecordBatch extends Span {
  /** The producer, if the batch is part of a transaction. */
  transaction: bigint | null;
  isMarker: boolean;
  bytes: Buffer;
}

export interface FetchedRecord {
  partition: number;
  offset: bigint;
  timestampMs: number;
  key: Buffer | null;
  value: Buffer | null;
  /** The last value of each header, since a replayed dead letter carries its old ones too. */
  headers: Map<string, Buffer | null>;
  /** All of them in order, only where a name repeats. */
  everyHeader?: [string, Buffer | null][];
  /** Part of a transaction that was aborted. */
  aborted: boolean;
}

type Origin = Pick<FetchedRecord, "partition" | "aborted">;

const NO_HEADERS = new Map<string, Buffer | null>();

const damaged = (): Error => new Error("Kafka's answer holds a record batch that cannot be read.");

/** The whole batches in a partition's part of an answer. The broker cuts the last one off at the size asked for. */
export function batchesIn(log: Buffer): RecordBatch[] {
  const batches: RecordBatch[] = [];
  for (let at = 0; at + AT.magic < log.length;) {
    const size = PREFIX_BYTES + log.readInt32BE(at + AT.length);
    if (size <= AT.magic) throw damaged();
    if (at + size > log.length) break;
    const bytes = log.subarray(at, (at += size));
    const offset = bytes.readBigInt64BE(0);
    const magic = bytes.readUInt8(AT.magic);
    if (magic < BATCH_MAGIC) {
      // Before Kafka 0.11, a compressed set of messages names only its last offset.
      batches.push({ start: 0n, end: offset + 1n, transaction: null, isMarker: false, bytes });
      continue;
    }
    if (magic > BATCH_MAGIC || size < HEADER_BYTES) throw damaged();
    const attributes = bytes.readInt16BE(AT.attributes);
    batches.push({
      start: offset,
      end: offset + BigInt(bytes.readInt32BE(AT.lastDelta)) + 1n,
      transaction: attributes & TRANSACTIONAL ? bytes.readBigInt64BE(AT.producer) : null,
      isMarker: (attributes & CONTROL) !== 0,
      bytes,
    });
  }
  return batches;
}

class RecordCursor {
  at = 0;

  constructor(private readonly bytes: Buffer) {}

  /** A zigzag varint. It is exact up to 2^52, which no length or difference of times reaches. */
  number(): number {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = this.bytes[this.at++];
      if (byte === undefined) break;
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value % 2 === 0 ? value / 2 : -(value + 1) / 2;
    }
    throw damaged();
  }

  field(): Buffer | null {
    const length = this.number();
    if (length < 0) return null;
    if (this.at + length > this.bytes.length) throw damaged();
    return this.bytes.subarray(this.at, (this.at += length));
  }

  headers(): Pick<FetchedRecord, "headers" | "everyHeader"> | null {
    const everyHeader: [string, Buffer | null][] = [];
    for (let left = this.number(); left > 0; left--)
      everyHeader.push([this.field()?.toString("utf8") ?? "", this.field()]);
    if (everyHeader.length === 0) return null;
    const headers = new Map(everyHeader);
    return headers.size < everyHeader.length ? { headers, everyHeader } : { headers };
  }
}

/** The batch's records at the `wanted` offsets, which are in order. The others are stepped over unread. */
export async function recordsOf(batch: RecordBatch, wanted: Span[], origin: Origin): Promise<FetchedRecord[]> {
  const { bytes, start } = batch;
  if (bytes.readUInt8(AT.magic) < BATCH_MAGIC) return oldRecordsOf(bytes, wanted, origin);
  const count = bytes.readInt32BE(AT.count);
  const stored = bytes.subarray(HEADER_BYTES);
  if (count < 0) throw damaged();
  if (count === 0 && stored.length === 0) return [];
  const attributes = bytes.readInt16BE(AT.attributes);
  const body = (await lookupCodecByAttributes(attributes)?.decompress(stored)) ?? stored;
  const appendedMs = attributes & LOG_APPEND_TIME ? Number(bytes.readBigInt64BE(AT.lastMs)) : null;
  const firstMs = Number(bytes.readBigInt64BE(AT.firstMs));

  const { partition, aborted } = origin;
  const records: FetchedRecord[] = [];
  const cursor = new RecordCursor(body);
  const deltas = wanted.map((span) => ({ start: Number(span.start - start), end: Number(span.end - start) }));
  let next = 0;
  let lastDelta = -1;
  for (let left = count; left > 0; left--) {
    const end = cursor.number() + cursor.at;
    cursor.at++; // attributes, which no version uses
    const timestampMs = firstMs + cursor.number();
    const delta = cursor.number();
    if (delta <= lastDelta || end < cursor.at || end > body.length) throw damaged();
    lastDelta = delta;
    while ((deltas[next]?.end ?? Infinity) <= delta) next++;
    const span = deltas[next];
    if (!span) return records;
    if (delta < span.start) {
      cursor.at = end;
      continue;
    }
    const record = {
      partition,
      offset: start + BigInt(delta),
      timestampMs: appendedMs ?? timestampMs,
      key: cursor.field(),
      value: cursor.field(),
      headers: NO_HEADERS,
      aborted,
    };
    records.push(Object.assign(record, cursor.headers()));
    if (cursor.at !== end) throw damaged();
  }
  // A count that is too low would turn records into holes.
  if (cursor.at !== body.length) throw damaged();
  return records;
}

async function oldRecordsOf(bytes: Buffer, wanted: Span[], origin: Origin): Promise<FetchedRecord[]> {
  const messages = await decodeMessageSet(new Decoder(bytes), bytes.length);
  if (messages.length === 0) throw damaged();
  return messages
    .map(({ offset, timestamp = "-1", key, value }) => ({
      ...origin,
      offset: BigInt(offset),
      timestampMs: Number(timestamp),
      key,
      value,
      headers: NO_HEADERS,
    }))
    .filter(({ offset }) => wanted.some(({ start, end }) => start <= offset && offset < end));
}
