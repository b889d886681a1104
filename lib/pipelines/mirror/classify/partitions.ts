import type { PartitionBounds } from "@/lib/model/facts/kafka";
import type { Arrival, MirrorReadings, Original, Rangees } from "@/lib/model/facts/mirror";
import { groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { firstIndex, subtract, totalSize, type Span } from "@/lib/model/span";

/** One partition on both clusters. Its records are paired by what they hold: the offsets of the two have no relation. */
export interface PartitionState {
  partition: number;
  bounds: PartitionBounds;
  source: Rangees<Original>;
  /** The target's retained offsets. Null where they could not be read. */
  log: Span | null;
  /** Without what the target's own transactions aborted. */
  target: Rangees<Arrival>;
  floor: bigint;
  copiesOf: Map<Original, Arrival[]>;
  originOf: Map<Arrival, Original>;
  /** The originals that were sent again by hand, so that their copies are out of order. */
  resent: Set<Original>;
  /** The target's records with no original among those that were read. */
  strangers: Arrival[];
}

export type PartitionFacts = Pick<MirrorReadings, "mirrorSource" | "mirrorTarget" | "mirrorRecords">;
type Pairs = Pick<PartitionState, "copiesOf" | "originOf" | "resent" | "strangers">;

export const unreadIn = (span: Span, { read }: Rangees<unknown>): number => totalSize(subtract([span], read));

export function within<T extends { offset: bigint }>(records: T[], { start, end }: Span): T[] {
  return records.slice(
    firstIndex(records, ({ offset }) => offset >= start),
    firstIndex(records, ({ offset }) => offset >= end),
  );
}

/** Among equal records, an arrival is the next in order, or else one that was passed over, or else a repeat. */
function pair(originals: Original[], arrivals: Arrival[], restamps: boolean): Pairs {
  const print = ({ timestampMs, digest, keyDigest }: Arrival): string =>
    `${restamps ? "" : timestampMs} ${digest} ${keyDigest}`;
  const twins = groupBy(originals, print);
  const firstOpen = new Map<Original[], number>();
  const pairs: Pairs = { copiesOf: new Map(), originOf: new Map(), resent: new Set(), strangers: [] };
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
      pairs.strangers.push(arrival);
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
  if (pairs.strangers.length === 0 || !originals.some(isOpen)) return;
  const content = ({ digest, keyDigest }: Arrival): string => `${digest} ${keyDigest}`;
  const byContent = groupBy(originals, content);
  pairs.strangers = pairs.strangers.filter((stranger) => {
    const [original, another] = byContent.get(content(stranger)) ?? [];
    if (!original || another || stranger.timestampMs <= original.timestampMs) return true;
    if (!isOpen(original) && !pairs.resent.has(original)) return true;
    pairs.resent.add(original);
    link(pairs, original, stranger);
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
    return {
      partition,
      bounds,
      source,
      log,
      target,
      floor,
      ...pair(source.records, target.records, restampsIn(facts)),
    };
  });
}

/** Where the mirror itself first put a record. */
export const landingOf = ({ copiesOf, resent }: PartitionState, original: Original): bigint | undefined =>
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
  const last = source.records.findLast((original) => landingOf(state, original) !== undefined);
  const span = { start: last ? last.offset + 1n : bounds.logStart, end: bounds.highWatermark };
  const waiting = within(source.records, span).filter(({ aborted }) => !aborted);
  const unread = unreadIn(span, source);
  const oldestMs = waiting[0]?.timestampMs ?? null;
  const backlog = { partition, span, records: waiting.length + unread, exact: unread === 0, oldestMs };
  if (backlog.records === 0) return backlog;

  const unknown = { partition, span: null, records: null, exact: false, oldestMs: null };
  if (!log || (!last && log.start > 0n && log.start === log.end)) return unknown;
  const after = { start: (last && landingOf(state, last)) ?? log.start, end: log.end };
  const mayBeCopies = within(state.strangers, after).some(({ timestampMs }) => timestampMs >= (oldestMs ?? 0));
  return unreadIn(after, target) > 0 || mayBeCopies ? unknown : backlog;
}
