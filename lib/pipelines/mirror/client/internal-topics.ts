import type { Cell } from "@/lib/core/evidence/recorder";
import type { MirrorCluster } from "@/lib/kafka/client/mirror-cluster";
import type { Checkpoint, Heartbeat, InternalLog, OffsetSync } from "@/lib/model/facts/mirror";
import { distinct } from "@/lib/model/grouping";
import type { MirrorFlow } from "@/lib/model/mirror";
import { evidenceOf, gap, observed, type Observed } from "@/lib/model/observed";
import { maxOffset, type Span } from "@/lib/model/span";
import { decodeCheckpoint, decodeHeartbeat, decodeOffsetSync, type Decoder } from "./decode";

const FIRST_STEP = 5000;
const MOST_CHECKPOINTS = 200_000;
const MOST_SYNCS = 20_000;
const HEARTBEATS = 40;
const REMEDY = "Check that the brokers are up and that Rowtrace's user may read the topic, then run again.";

export interface Ends {
  source: MirrorCluster;
  target: MirrorCluster;
}

type Flow = Pick<MirrorFlow, "sourceAlias" | "targetAlias" | "separator">;
type Place = [cluster: MirrorCluster, topic: string];

interface Reading<T> {
  title: string;
  decode: Decoder<T>;
  concerns: (entry: T) => boolean;
  columns: string[];
  row: (entry: T) => Cell[];
  /** Reading stops once this many records have been seen. */
  most: number;
}

/** From the end backwards, in growing steps: these topics are compacted, so their older offsets are mostly holes. */
async function readBack<T>([cluster, topic]: Place, reading: Reading<T>): Promise<Observed<InternalLog<T>>> {
  const { title, decode, concerns, most } = reading;
  const reader = cluster.topic(topic);
  const log: InternalLog<T> = { topic, exists: false, end: 0n, entries: [], complete: true, undecodable: 0 };
  const layout = await reader.layout(`${title}, topic`);
  if (!layout.ok) return layout;
  if (!layout.value.exists) return observed(log, layout.evidence);
  const bounds = await reader.bounds(0, 0, `${title}, offsets`);
  if (!bounds.ok) return bounds;
  const [unreadable] = bounds.value.unreadable;
  if (unreadable) return gap(`${topic}: ${unreadable.problem}`, REMEDY, bounds.evidence);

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
    if (read.value.problems[0]) return gap(`${topic}: ${read.value.problems[0]}`, REMEDY, read.evidence);
    evidence.push(...read.evidence);
    log.entries = older.concat(log.entries);
  }
  const end = partitions.reduce((sum, { highWatermark }) => sum + highWatermark, 0n);
  return observed({ ...log, exists: true, end, complete: left.length === 0 }, [...evidence, ...bounds.evidence]);
}

/** The first of the places that has the topic. If none has, the first of all, or the failure to look in one. */
async function readFirst<T>(first: Place, others: Place[], reading: Reading<T>): Promise<Observed<InternalLog<T>>> {
  let best = await readBack(first, reading);
  for (const place of others) {
    if (best.ok && best.value.exists) break;
    const log = await readBack(place, reading);
    best = !log.ok || log.value.exists ? log : { ...best, evidence: evidenceOf(best, log) };
  }
  return best;
}

// `replication.policy.internal.topic.separator.enabled=false` leaves the dots in the names of internal topics.
const spellings = (cluster: MirrorCluster, { separator }: Flow, ...parts: string[]): Place[] =>
  distinct([separator, "."]).map((between) => [cluster, parts.join(between)]);

/** Where each of the mirror's own topics is looked for, in order. */
export function internalPlaces(
  ends: Ends,
  flow: Flow,
): Record<"checkpoints" | "syncs" | "heartbeats", [Place, ...Place[]]> {
  const syncs = (cluster: MirrorCluster, alias: string | null): Place[] =>
    alias === null ? [] : spellings(cluster, flow, "mm2-offset-syncs", alias, "internal");
  return {
    checkpoints: spellings(ends.target, flow, flow.sourceAlias, "checkpoints", "internal") as [Place],
    // On the source under the target's alias, or with `offset-syncs.topic.location=target` the other way round.
    syncs: [...syncs(ends.source, flow.targetAlias), ...syncs(ends.target, flow.sourceAlias)] as [Place],
    heartbeats: [[ends.target, `${flow.sourceAlias}${flow.separator}heartbeats`]],
  };
}

export function readCheckpoints(ends: Ends, flow: Flow, topic: string): Promise<Observed<InternalLog<Checkpoint>>> {
  const [first, ...others] = internalPlaces(ends, flow).checkpoints;
  return readFirst(first, others, {
    title: "Checkpoints",
    decode: decodeCheckpoint,
    concerns: (checkpoint) => checkpoint.topic === topic,
    columns: ["group", "partition", "source offset", "target offset"],
    row: ({ group, partition, upstream, downstream }) => [group, partition, upstream, downstream],
    most: MOST_CHECKPOINTS,
  });
}

export function readOffsetSyncs(ends: Ends, flow: Flow, topic: string): Promise<Observed<InternalLog<OffsetSync>>> {
  const [first, ...others] = internalPlaces(ends, flow).syncs;
  return readFirst(first, others, {
    title: "Offset syncs",
    decode: decodeOffsetSync,
    concerns: (sync) => sync.topic === topic,
    columns: ["partition", "source offset", "target offset"],
    row: ({ partition, upstream, downstream }) => [partition, upstream, downstream],
    most: MOST_SYNCS,
  });
}

/** Only the source's heartbeats that were copied show that copying works. They get the prefix under either naming. */
export function readHeartbeats(ends: Ends, flow: Flow): Promise<Observed<InternalLog<Heartbeat>>> {
  return readBack(internalPlaces(ends, flow).heartbeats[0], {
    title: "Copied heartbeats",
    decode: decodeHeartbeat,
    concerns: () => true,
    columns: ["flow", "sent at"],
    row: ({ sourceAlias, targetAlias, sentMs }) => [`${sourceAlias}->${targetAlias}`, new Date(sentMs).toISOString()],
    most: HEARTBEATS,
  });
}
