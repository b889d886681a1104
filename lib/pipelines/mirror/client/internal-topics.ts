import { isUtf8 } from "node:buffer";
import type { Cell } from "@/lib/core/evidence/recorder";
import { KafkaSource, type TopicReader } from "@/lib/kafka/client/source";
import { CHECK_BROKERS } from "@/lib/kafka/topic/collect-records";
import type { Checkpoint, Heartbeat, InternalLog, OffsetSync } from "@/lib/model/facts/mirror";
import { distinct } from "@/lib/model/grouping";
import type { Mirror } from "@/lib/model/mirror";
import { evidenceOf, gap, observed, type Observed } from "@/lib/model/observed";
import { maxOffset, type Span } from "@/lib/model/span";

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

const FIRST_STEP = 5000;
const SYNCS = "mm2-offset-syncs";

/** The topic on one of the two clusters. */
export interface End {
  cluster: KafkaSource;
  topic: string;
  reader: TopicReader;
}

export type Flow = { mirror: Mirror; source: End; target: End };

export type Place = [cluster: KafkaSource, topic: string];

interface InternalTopic<T> {
  /** Where it is looked for, in order. There is at least one. */
  places: Place[];
  title: string;
  decode: Decoder<T>;
  concerns: (entry: T) => boolean;
  columns: string[];
  row: (entry: T) => Cell[];
  /** Reading stops once this many records have been seen. */
  most: number;
}

/** From the end backwards, in growing steps: these topics are compacted, so their older offsets are mostly holes. */
async function readBack<T>([cluster, topic]: Place, reading: InternalTopic<T>): Promise<Observed<InternalLog<T>>> {
  const { title, decode, concerns, most } = reading;
  const reader = cluster.topic(topic);
  const log: InternalLog<T> = { topic, exists: false, end: 0n, entries: [], complete: true, undecodable: 0 };
  const layout = await reader.layout(`${title}, topic`);
  if (!layout.ok) return layout;
  if (!layout.value.exists) return observed(log, layout.evidence);
  const bounds = await reader.bounds(0, 0, `${title}, offsets`);
  if (!bounds.ok) return bounds;
  const [unreadable] = bounds.value.unreadable;
  if (unreadable) return gap(`${topic}: ${unreadable.problem}`, CHECK_BROKERS, bounds.evidence);

  const { partitions } = bounds.value;
  const evidence: string[] = [];
  let left = partitions.map(({ partition, logStart, highWatermark }) => ({ partition, logStart, end: highWatermark }));
  let seen = 0;
  for (let step = Math.min(FIRST_STEP, most); ; step *= 2) {
    left = left.filter(({ logStart, end }) => end > logStart);
    if (left.length === 0 || seen >= most) break;
    const spans = new Map<number, Span[]>();
    for (const own of left) {
      const start = maxOffset(own.logStart, own.end - BigInt(step));
      spans.set(own.partition, [{ start, end: own.end }]);
      own.end = start;
    }
    const older: InternalLog<T>["entries"] = [];
    const read = await reader.read({
      title,
      spans,
      columns: ["offset", "timestamp", ...reading.columns],
      visit: ({ key, value, offset, timestampMs, aborted }) => {
        seen++;
        if (aborted || value === null) return null;
        const entry = decode(key, value);
        if (entry === null) log.undecodable++;
        if (entry === null || !concerns(entry)) return null;
        older.push({ ...entry, atMs: timestampMs });
        return () => [offset, timestampMs, ...reading.row(entry)];
      },
    });
    if (!read.ok) return read;
    if (read.value.problems[0]) return gap(`${topic}: ${read.value.problems[0]}`, CHECK_BROKERS, read.evidence);
    evidence.push(...read.evidence);
    log.entries = older.concat(log.entries);
  }
  const end = partitions.reduce((sum, { highWatermark }) => sum + highWatermark, 0n);
  return observed({ ...log, exists: true, end, complete: left.length === 0 }, [...evidence, ...bounds.evidence]);
}

/** The first of the places that has the topic. If none has, the first of all, or the failure to look in one. */
export async function readInternal<T>(reading: InternalTopic<T>): Promise<Observed<InternalLog<T>>> {
  const [first, ...others] = reading.places as [Place, ...Place[]];
  let best = await readBack(first, reading);
  for (const place of others) {
    if (best.ok && best.value.exists) break;
    const log = await readBack(place, reading);
    best = !log.ok || log.value.exists ? log : { ...best, evidence: evidenceOf(best, log) };
  }
  return best;
}

// `replication.policy.internal.topic.separator.enabled=false` leaves the dots in the names of internal topics.
const spellings = ({ cluster }: End, { separator }: Mirror, ...parts: string[]): Place[] =>
  distinct([separator, "."]).map((between) => [cluster, parts.join(between)]);

interface InternalTopics {
  checkpoints: InternalTopic<Checkpoint>;
  syncs: InternalTopic<OffsetSync>;
  heartbeats: InternalTopic<Heartbeat>;
}

export const internalTopicsOf = ({ mirror, source, target }: Flow): InternalTopics => ({
  checkpoints: {
    places: spellings(target, mirror, mirror.sourceAlias, "checkpoints", "internal"),
    title: "Checkpoints",
    decode: decodeCheckpoint,
    concerns: (checkpoint) => checkpoint.topic === target.topic,
    columns: ["group", "partition", "source offset", "target offset"],
    row: ({ group, partition, upstream, downstream }) => [group, partition, upstream, downstream],
    most: 200_000,
  },
  syncs: {
    // On the source under the target's alias, or with `offset-syncs.topic.location=target` the other way round.
    places: [
      ...(mirror.targetAlias === null ? [] : spellings(source, mirror, SYNCS, mirror.targetAlias, "internal")),
      ...spellings(target, mirror, SYNCS, mirror.sourceAlias, "internal"),
    ],
    title: "Offset syncs",
    decode: decodeOffsetSync,
    concerns: (sync) => sync.topic === source.topic,
    columns: ["partition", "source offset", "target offset"],
    row: ({ partition, upstream, downstream }) => [partition, upstream, downstream],
    most: 20_000,
  },
  // Only the source's heartbeats that were copied show that copying works. They get the prefix under either naming.
  heartbeats: {
    places: [[target.cluster, `${mirror.sourceAlias}${mirror.separator}heartbeats`]],
    title: "Copied heartbeats",
    decode: decodeHeartbeat,
    concerns: () => true,
    columns: ["flow", "sent at"],
    row: ({ sourceAlias, targetAlias, sentMs }) => [`${sourceAlias}->${targetAlias}`, new Date(sentMs).toISOString()],
    most: 40,
  },
});
