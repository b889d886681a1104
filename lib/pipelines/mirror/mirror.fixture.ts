import { NO_READINGS, type Facts } from "@/lib/model/facts";
import type { PartitionBounds, TopicSettings } from "@/lib/model/facts/kafka";
import type { InternalLog, Original } from "@/lib/model/facts/mirror";
import { observed } from "@/lib/model/observed";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import { worldOf } from "@/lib/pipelines/clickhouse/classify/history.fixture";

export const NOW_MS: number = Date.UTC(2026, 0, 10);
const FIRST_MS = NOW_MS - 5000;

/**
 * One partition on two clusters, a character for each offset. A letter is a record, and later letters are stamped
 * later. Its capital has the same timestamp and other content, `!` is a marker, and `#` a record that was not read.
 */
export interface Mirrored {
  source: string;
  target: string;
  /** Where the logs start. */
  sourceStart?: number;
  targetStart?: number;
  /** Positions, counted from the start of their logs. Null for none. */
  committed?: number | null;
  synced?: number | null;
  checkpoint?: number;
  group?: string;
  /** Letters of the source that an aborted transaction wrote. */
  aborted?: string;
  /** Letters of the target that have a later timestamp than their originals. */
  restamped?: string;
  logAppendTime?: boolean;
  compacted?: boolean;
  /** How old the last copied heartbeat is. */
  silentMs?: number;
  watchedMs?: number;
}

export const logOf = <T>(topic: string, entries: (T & { atMs: number })[]): InternalLog<T> => ({
  topic,
  exists: true,
  end: BigInt(entries.length),
  entries,
  complete: true,
  undecodable: 0,
});

function offsetRangesOf(text: string, start: number, aborted = "", restamped = "") {
  const places = text.split("").map((letter, index) => ({ letter, offset: BigInt(start + index) }));
  const records = places
    .filter(({ letter }) => /\w/.test(letter))
    .map(({ letter, offset }): Original => {
      const timestampMs = FIRST_MS + letter.toLowerCase().charCodeAt(0) + (restamped.includes(letter) ? 1000 : 0);
      const plain = { tombstone: false, filtered: false, eventMs: null, misfit: null, values: null, preview: null };
      const content = { id: letter, digest: letter.charCodeAt(0), keyDigest: 0, hasHeaders: false };
      return { partition: 0, offset, timestampMs, aborted: aborted.includes(letter), ...content, ...plain };
    });
  const read = places.filter(({ letter }) => letter !== "#").map(({ offset }) => ({ start: offset, end: offset + 1n }));
  return new Map([[0, { read, records }]]);
}

function boundsOf(text: string, start: number): { partitions: PartitionBounds[]; unreadable: [] } {
  const [logStart, end] = [BigInt(start), BigInt(start + text.length)];
  return {
    partitions: [{ partition: 0, logStart, highWatermark: end, windowStart: logStart, windowEnd: end }],
    unreadable: [],
  };
}

export function mirroredWorld(story: Mirrored): { scope: Scope; facts: Facts } {
  const { source, target, sourceStart = 0, targetStart = 500, group = "billing", watchedMs = 0 } = story;
  const { committed = 0, synced = 0, checkpoint, silentMs } = story;
  const healthy = worldOf({ partitions: [[{ story: "written", size: 1 }]] });
  const seen = <T>(value: T) => observed(value, ["e1"]);
  const settings = (compacted = false) =>
    seen<TopicSettings>({ retentionMs: 86_400_000, retentionBytes: null, compacted, minInSync: 2 });
  const commits = (start: number, at: number | null) => seen(new Map(at === null ? [] : [[0, BigInt(start + at)]]));
  const bounds = boundsOf(source, sourceStart);
  const translated = { group, topic: "A.orders", partition: 0, upstream: 0n, atMs: NOW_MS };
  const beats = silentMs === undefined ? [] : [2000, 1000, 0].map((ms) => NOW_MS + watchedMs - silentMs - ms);
  const flow = { sourceAlias: "A", targetAlias: "B" };
  const scope: Scope = {
    ...healthy.scope,
    fromMs: NOW_MS - 60_000,
    toMs: NOW_MS,
    connector: null,
    destination: "mirror",
    mirror: { ...flow, direction: "out", naming: "default", separator: ".", groups: null, brokers: "standby:9092" },
    brokers: "primary:9092",
    limits: DEFAULT_LIMITS,
  };
  const facts: Facts = {
    ...NO_READINGS,
    nowMs: NOW_MS,
    target: { ...healthy.facts.target, topic: "orders" },
    bounds: seen(bounds),
    mirrorSource: seen({ topic: "orders", bounds, settings: settings() }),
    mirrorTarget: seen({
      topic: "A.orders",
      exists: true,
      lookalikes: [],
      bounds: boundsOf(target, targetStart),
      settings: settings(story.compacted),
      restamps: seen(story.logAppendTime ?? false),
    }),
    mirrorRecords: seen({
      source: offsetRangesOf(source, sourceStart, story.aborted),
      target: offsetRangesOf(target, targetStart, "", story.logAppendTime ? target : story.restamped),
      floors: new Map(),
      shortfall: null,
    }),
    mirrorWatch: seen({ fromMs: NOW_MS, toMs: NOW_MS + watchedMs, moved: [] }),
    mirrorGroups: seen([
      { name: group, onSource: commits(sourceStart, committed), onTarget: commits(targetStart, synced) },
    ]),
    checkpoints: seen(
      logOf(
        "A.checkpoints.internal",
        checkpoint === undefined ? [] : [{ ...translated, downstream: BigInt(targetStart + checkpoint) }],
      ),
    ),
    offsetSyncs: seen(logOf("mm2-offset-syncs.B.internal", [])),
    heartbeats: seen(
      logOf(
        "A.heartbeats",
        beats.map((sentMs) => ({ ...flow, sentMs, atMs: sentMs })),
      ),
    ),
  };
  return { scope, facts };
}
