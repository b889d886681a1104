import type { MirrorReason } from "@/lib/core/reasons";
import { recordsWithin } from "@/lib/core/window";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import type { Arrival, MirrorReadings, Original, RecordsInRanges } from "@/lib/model/facts/mirror";
import { greatest, groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { firstIndex, maxOffset, subtract, totalSize, type Span } from "@/lib/model/span";

/** One partition on both clusters. Its records are paired by what they hold: the offsets of the two have no relation. */
export interface PartitionState {
  partition: number;
  bounds: PartitionBounds;
  source: RecordsInRanges<Original>;
  /** The target's retained offsets. Null where they could not be read. */
  log: Span | null;
  /** Without what the target's own transactions aborted. */
  target: RecordsInRanges<Arrival>;
  floor: bigint;
  copiesOf: Map<Original, Arrival[]>;
  originOf: Map<Arrival, Original>;
  /** The originals that were sent again by hand, so that their copies are out of order. */
  resent: Set<Original>;
  /** The target's records with no original among those that were read. */
  unmatched: Arrival[];
}

type PartitionFacts = Pick<MirrorReadings, "mirrorSource" | "mirrorTarget" | "mirrorRecords">;
type Pairs = Pick<PartitionState, "copiesOf" | "originOf" | "resent" | "unmatched">;

export const unreadIn = (span: Span, { read }: RecordsInRanges<unknown>): number => totalSize(subtract([span], read));

/** Among equal records, an arrival is the next in order, or else one that was passed over, or else a repeat. */
function pair(originals: Original[], arrivals: Arrival[], restamps: boolean): Pairs {
  const print = ({ timestampMs, digest, keyDigest }: Arrival): string =>
    `${restamps ? "" : timestampMs} ${digest} ${keyDigest}`;
  const twins = groupBy(originals, print);
  const firstOpen = new Map<Original[], number>();
  const pairs: Pairs = { copiesOf: new Map(), originOf: new Map(), resent: new Set(), unmatched: [] };
  let reached = -1n;
  const earlier = (same: Original[]): Original | undefined => {
    let index = firstOpen.get(same) ?? 0;
    while (index < same.length - 1 && pairs.copiesOf.has(same[index] as Original)) index++;
    firstOpen.set(same, index);
    return same[index];
  };
  for (const arrival of arrivals) {
    const same = twins.get(print(arrival));
    const original = same && (same[firstIndex(same, ({ offset }) => offset > reached)] ?? earlier(same));
    if (!original) {
      pairs.unmatched.push(arrival);
      continue;
    }
    if (original.offset > reached) reached = original.offset;
    link(pairs, original, arrival);
  }
  pairResent(pairs, originals, reached);
  return pairs;
}

function link({ copiesOf, originOf }: Pairs, original: Original, arrival: Arrival): void {
  const copies = copiesOf.get(original);
  if (copies) copies.push(arrival);
  else copiesOf.set(original, [arrival]);
  originOf.set(arrival, original);
}

/** A record that is sent again by hand gets a new timestamp. Its content counts only where no other record has it. */
function pairResent(pairs: Pairs, originals: Original[], reached: bigint): void {
  const isOpen = (original: Original): boolean => original.offset < reached && !pairs.copiesOf.has(original);
  if (pairs.unmatched.length === 0 || !originals.some(isOpen)) return;
  const content = ({ digest, keyDigest }: Arrival): string => `${digest} ${keyDigest}`;
  const byContent = groupBy(originals, content);
  pairs.unmatched = pairs.unmatched.filter((arrival) => {
    const [original, another] = byContent.get(content(arrival)) ?? [];
    if (!original || another || arrival.timestampMs <= original.timestampMs) return true;
    if (!isOpen(original) && !pairs.resent.has(original)) return true;
    pairs.resent.add(original);
    link(pairs, original, arrival);
    return false;
  });
}

function targetLog({ mirrorTarget }: PartitionFacts, partition: number): Span | null {
  const target = valueOf(mirrorTarget);
  if (!target || target.lookalikes.length > 0) return null;
  if (target.bounds.unreadable.some((own) => own.partition === partition)) return null;
  const bounds = target.bounds.partitions.find((own) => own.partition === partition);
  return { start: bounds?.logStart ?? 0n, end: bounds?.highWatermark ?? 0n };
}

export const restampsIn = ({ mirrorTarget }: PartitionFacts): boolean =>
  mirrorTarget.ok && valueOf(mirrorTarget.value.restamps) === true;

export function partitionStatesOf(facts: PartitionFacts): PartitionState[] {
  const records = valueOf(facts.mirrorRecords);
  return (valueOf(facts.mirrorSource)?.bounds.partitions ?? []).map((bounds) => {
    const { partition } = bounds;
    const source = records?.source.get(partition) ?? { read: [], records: [] };
    const { read = [], records: arrivals = [] } = records?.target.get(partition) ?? {};
    const target = { read, records: arrivals.filter(({ aborted }) => !aborted) };
    const log = targetLog(facts, partition);
    const floor = records?.floors.get(partition) ?? log?.start ?? 0n;
    const pairs = pair(source.records, target.records, restampsIn(facts));
    return { partition, bounds, source, log, target, floor, ...pairs };
  });
}

/** Where the mirror itself first put a record. */
export const copyOffsetOf = ({ copiesOf, resent }: PartitionState, original: Original): bigint | undefined =>
  resent.has(original) ? undefined : copiesOf.get(original)?.[0]?.offset;

/** The records of a partition that lie behind the last one to have crossed. */
export interface Backlog {
  partition: number;
  /** On the source. Null where it could not be found. */
  span: Span | null;
  records: number | null;
  exact: boolean;
  oldestMs: number | null;
}

export function backlogOf(state: PartitionState): Backlog {
  const { partition, bounds, source, target, log } = state;
  const last = source.records.findLast((original) => copyOffsetOf(state, original) !== undefined);
  const span = { start: last ? last.offset + 1n : bounds.logStart, end: bounds.highWatermark };
  const waiting = recordsWithin(source.records, span).filter(({ aborted }) => !aborted);
  const unread = unreadIn(span, source);
  const oldestMs = waiting[0]?.timestampMs ?? null;
  const backlog = { partition, span, records: waiting.length + unread, exact: unread === 0, oldestMs };
  if (backlog.records === 0) return backlog;

  const unknown = { partition, span: null, records: null, exact: false, oldestMs: null };
  if (!log || (!last && log.start > 0n && log.start === log.end)) return unknown;
  const after = { start: (last && copyOffsetOf(state, last)) ?? log.start, end: log.end };
  const mayBeCopies = recordsWithin(state.unmatched, after).some(({ timestampMs }) => timestampMs >= (oldestMs ?? 0));
  return unreadIn(after, target) > 0 || mayBeCopies ? unknown : backlog;
}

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
    const copyOffset = copyOffsetOf(state, original);
    if (copyOffset !== undefined) {
      if (open.originals.length > 0) holes.push({ ...open, after: copyOffset });
      open = { originals: [], before: copyOffset, after: undefined };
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
  const newestUnmatchedMs =
    greatest(recordsWithin(state.unmatched, place).map(({ timestampMs }) => timestampMs)) ?? -Infinity;
  // With nothing retained from before its place, the copy may have been there and gone.
  const mayHaveExpired =
    before === undefined && log.start > 0n && floor === log.start && newestUnmatchedMs === -Infinity;

  return ({ offset, timestampMs, keyDigest, tombstone }: Original): MirrorReason => {
    const inWindow = offset >= bounds.windowStart && offset < bounds.windowEnd;
    if (!(inWindow ? seenFromFloor : seenWhole)) return "not-compared";
    if (after !== undefined && valueOf(target.settings)?.compacted) {
      const superseded = (lastByKey.get(keyDigest)?.offset ?? -1n) >= after;
      return superseded || tombstone ? "compacted-on-target" : "maybe-compacted-on-target";
    }
    if (mayHaveExpired) return "maybe-expired-on-target";
    // A changed copy is no older than its original, and nor is the copy of a later record that was not read.
    if (newestUnmatchedMs >= timestampMs) return restampsIn(facts) ? "maybe-restamped" : "maybe-changed";
    if (after === undefined) return "uncopied";
    if (before === undefined) return "maybe-before-mirror";
    if (restampsIn(facts)) return "maybe-restamped";
    return target.settings.ok && target.restamps.ok ? "mirror-skipped" : "not-compared";
  };
}

function reasonsOfAbsent(state: PartitionState, facts: PartitionFacts): Map<Original, MirrorReason> {
  const compacted = facts.mirrorTarget.ok && valueOf(facts.mirrorTarget.value.settings)?.compacted;
  const lastByKey = new Map(compacted ? state.target.records.map((arrival) => [arrival.keyDigest, arrival]) : []);
  const reasons = new Map<Original, MirrorReason>();
  const copiedKinds = new Set([...state.copiesOf.keys()].map(({ kind }) => kind));
  for (const hole of holesIn(state)) {
    const reasonFor = judge(state, hole, facts, lastByKey);
    for (const original of hole.originals) {
      const reason = original.filtered ? "left-on-source" : reasonFor(original);
      const mayBeFiltered = reason === "mirror-skipped" && !copiedKinds.has(original.kind);
      reasons.set(original, mayBeFiltered ? "maybe-left-on-source" : reason);
    }
  }
  return reasons;
}

export interface JudgedPartition extends PartitionState {
  /** Each original that was read and has no copy. One of an aborted transaction is not owed, and is left out. */
  absent: Map<Original, MirrorReason>;
}

export const judgePartitions = (facts: PartitionFacts): JudgedPartition[] =>
  partitionStatesOf(facts).map((state) => ({ ...state, absent: reasonsOfAbsent(state, facts) }));
