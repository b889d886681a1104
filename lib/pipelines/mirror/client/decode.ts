import { isUtf8 } from "node:buffer";
import type { Checkpoint, Heartbeat, OffsetSync } from "@/lib/model/facts/mirror";

// MirrorMaker 2's own records. Numbers are big-endian, and a string is a 16-bit length and UTF-8.

const KNOWN_VERSION = 0;
const LATEST_DATE_MS = 253_402_300_799_999n;

/** Null where the bytes are not exactly such a record. */
export type Decoder<T> = (key: Buffer | null, value: Buffer | null) => T | null;

/** Each read throws a RangeError where the bytes do not fit. */
class Fields {
  #at = 0;

  constructor(private readonly bytes: Buffer) {}

  get exhausted(): boolean {
    return this.#at === this.bytes.length;
  }

  version(): void {
    if (this.#take(2).readInt16BE() !== KNOWN_VERSION) throw new RangeError("Unknown version.");
  }

  partition(): number {
    const partition = this.#take(4).readInt32BE();
    if (partition < 0) throw new RangeError("Negative partition.");
    return partition;
  }

  long(most: bigint = 2n ** 63n): bigint {
    const long = this.#take(8).readBigInt64BE();
    if (long < 0n || long > most) throw new RangeError("Out of range.");
    return long;
  }

  text(): string {
    const bytes = this.#take(this.#take(2).readInt16BE());
    if (!isUtf8(bytes)) throw new RangeError("Not UTF-8.");
    return bytes.toString();
  }

  #take(length: number): Buffer {
    if (length < 0 || this.#at + length > this.bytes.length) throw new RangeError("Cut short.");
    this.#at += length;
    return this.bytes.subarray(this.#at - length, this.#at);
  }
}

function decoder<T>(read: (key: Fields, value: Fields) => T): Decoder<T> {
  return (keyBytes, valueBytes) => {
    if (!keyBytes || !valueBytes) return null;
    const [key, value] = [new Fields(keyBytes), new Fields(valueBytes)];
    try {
      const decoded = read(key, value);
      return key.exhausted && value.exhausted ? decoded : null;
    } catch (error) {
      if (error instanceof RangeError) return null;
      throw error;
    }
  };
}

export const decodeCheckpoint: Decoder<Checkpoint> = decoder((key, value) => {
  value.version();
  const offsets = { upstream: value.long(), downstream: value.long() };
  // The commit's metadata is the consumer's own text, and is not kept.
  value.text();
  return { group: key.text(), topic: key.text(), partition: key.partition(), ...offsets };
});

export const decodeOffsetSync: Decoder<OffsetSync> = decoder((key, value) => ({
  topic: key.text(),
  partition: key.partition(),
  upstream: value.long(),
  downstream: value.long(),
}));

export const decodeHeartbeat: Decoder<Heartbeat> = decoder((key, value) => {
  value.version();
  return { sourceAlias: key.text(), targetAlias: key.text(), sentMs: Number(value.long(LATEST_DATE_MS)) };
});
