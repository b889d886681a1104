import type { MirrorFate } from "@/lib/core/reasons";
import type { Arrival, Original } from "@/lib/model/facts/mirror";
import { greatest } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import { landingOf, restampsIn, unreadIn, within, type Lane, type LaneFacts } from "./partitions";

/** Originals with no copy, and where the mirror put the records on either side of them. */
interface Hole {
  originals: Original[];
  before: bigint | undefined;
  after: bigint | undefined;
}

function holesIn(lane: Lane): Hole[] {
  let open: Hole = { originals: [], before: undefined, after: undefined };
  const holes: Hole[] = [];
  for (const original of lane.source.records) {
    const landing = landingOf(lane, original);
    if (landing !== undefined) {
      if (open.originals.length > 0) holes.push({ ...open, after: landing });
      open = { originals: [], before: landing, after: undefined };
    } else if (!lane.copiesOf.has(original) && !original.aborted) open.originals.push(original);
  }
  return [...holes, open];
}

function judge(lane: Lane, hole: Hole, facts: LaneFacts, lastByKey: Map<number, Arrival>) {
  const { log, bounds, floor } = lane;
  const { before, after } = hole;
  const target = valueOf(facts.mirrorTarget);
  if (!log || !target) return (): MirrorFate => "not-compared";
  const place = { start: before ?? log.start, end: after ?? log.end };
  const seenWhole = unreadIn(place, lane.target) === 0;
  const seenFromFloor = unreadIn({ ...place, start: maxOffset(place.start, floor) }, lane.target) === 0;
  const newestStrangerMs = greatest(within(lane.strangers, place).map(({ timestampMs }) => timestampMs)) ?? -Infinity;
  // With nothing retained from before its place, the copy may have been there and gone.
  const mayHaveExpired =
    before === undefined && log.start > 0n && floor === log.start && newestStrangerMs === -Infinity;

  return ({ offset, timestampMs, keyDigest, tombstone }: Original): MirrorFate => {
    const inWindow = offset >= bounds.windowStart && offset < bounds.windowEnd;
    if (!(inWindow ? seenFromFloor : seenWhole)) return "not-compared";
    if (after !== undefined && valueOf(target.settings)?.compacted) {
      const superseded = (lastByKey.get(keyDigest)?.offset ?? -1n) >= after;
      return superseded || tombstone ? "compacted-on-target" : "maybe-compacted-on-target";
    }
    if (mayHaveExpired) return "maybe-expired-on-target";
    // A changed copy is no older than its original, and nor is the copy of a later record that was not read.
    if (newestStrangerMs >= timestampMs) return restampsIn(facts) ? "maybe-restamped" : "maybe-changed";
    if (after === undefined) return "uncopied";
    if (before === undefined) return "maybe-before-mirror";
    if (restampsIn(facts)) return "maybe-restamped";
    return target.settings.ok && target.restamps.ok ? "mirror-skipped" : "not-compared";
  };
}

/** For each original that was read and has no copy. One of an aborted transaction is not owed, and is left out. */
export function fatesOfAbsent(lane: Lane, facts: LaneFacts): Map<Original, MirrorFate> {
  const compacted = facts.mirrorTarget.ok && valueOf(facts.mirrorTarget.value.settings)?.compacted;
  const lastByKey = new Map(compacted ? lane.target.records.map((arrival) => [arrival.keyDigest, arrival]) : []);
  const fates = new Map<Original, MirrorFate>();
  const copiedKinds = new Set([...lane.copiesOf.keys()].map(({ kind }) => kind));
  for (const hole of holesIn(lane)) {
    const fateOf = judge(lane, hole, facts, lastByKey);
    for (const original of hole.originals) {
      const fate = original.filtered ? "left-on-source" : fateOf(original);
      fates.set(original, fate === "mirror-skipped" && !copiedKinds.has(original.kind) ? "maybe-left-on-source" : fate);
    }
  }
  return fates;
}
