import type { MirrorReason } from "@/lib/core/reasons";
import type { Arrival, Original } from "@/lib/model/facts/mirror";
import { greatest } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import { landingOf, restampsIn, unreadIn, within, type PartitionFacts, type PartitionState } from "./partitions";

/** Originals with no copy, and where the mirror put the records on either side of them. */
interface Hole {
  originals: Original[];
  before: bigint | undefined;
  after: bigint | undefined;
}

function holesIn(state: PartitionState): Hole[] {
  let open: Hole = { originals: [], before: undefined, after: undefined };
  const holes: Hole[] = [];
  for (const original of state.source.records) {
    const landing = landingOf(state, original);
    if (landing !== undefined) {
      if (open.originals.length > 0) holes.push({ ...open, after: landing });
      open = { originals: [], before: landing, after: undefined };
    } else if (!state.copiesOf.has(original) && !original.aborted) open.originals.push(original);
  }
  return [...holes, open];
}

function judge(state: PartitionState, hole: Hole, facts: PartitionFacts, lastByKey: Map<number, Arrival>) {
  const { log, bounds, floor } = state;
  const { before, after } = hole;
  const target = valueOf(facts.mirrorTarget);
  if (!log || !target) return (): MirrorReason => "not-compared";
  const place = { start: before ?? log.start, end: after ?? log.end };
  const seenWhole = unreadIn(place, state.target) === 0;
  const seenFromFloor = unreadIn({ ...place, start: maxOffset(place.start, floor) }, state.target) === 0;
  const newestStrangerMs = greatest(within(state.strangers, place).map(({ timestampMs }) => timestampMs)) ?? -Infinity;
  // With nothing retained from before its place, the copy may have been there and gone.
  const mayHaveExpired =
    before === undefined && log.start > 0n && floor === log.start && newestStrangerMs === -Infinity;

  return ({ offset, timestampMs, keyDigest, tombstone }: Original): MirrorReason => {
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
export function reasonsOfAbsent(state: PartitionState, facts: PartitionFacts): Map<Original, MirrorReason> {
  const compacted = facts.mirrorTarget.ok && valueOf(facts.mirrorTarget.value.settings)?.compacted;
  const lastByKey = new Map(compacted ? state.target.records.map((arrival) => [arrival.keyDigest, arrival]) : []);
  const reasons = new Map<Original, MirrorReason>();
  const copiedKinds = new Set([...state.copiesOf.keys()].map(({ kind }) => kind));
  for (const hole of holesIn(state)) {
    const reasonFor = judge(state, hole, facts, lastByKey);
    for (const original of hole.originals) {
      const reason = original.filtered ? "left-on-source" : reasonFor(original);
      reasons.set(
        original,
        reason === "mirror-skipped" && !copiedKinds.has(original.kind) ? "maybe-left-on-source" : reason,
      );
    }
  }
  return reasons;
}
