import { positionIn } from "@/lib/core/consumer-position";
import type { Spans } from "@/lib/kafka/topic/collect-records";
import type { Facts } from "@/lib/model/facts";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import type { Place } from "@/lib/model/facts/records";
import { byPartition } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import { intersect, minOffset, overlaps, sizeOf, subtract, unite, type Span } from "@/lib/model/span";

const SAMPLE_RECORDS = 4000;
const SAMPLE_RUN = 20n;

/** Spans of each partition, in the order in which they should get their share of the budget. */
type Priorities = (bounds: PartitionBounds, window: Span) => Span[][];

/** Short runs at even steps through a span, its two ends among them. */
function spread(span: Span, runs: number): Span[] {
  const room = span.end - span.start - SAMPLE_RUN;
  if (room <= 0n || runs < 2) return [{ start: span.start, end: minOffset(span.end, span.start + SAMPLE_RUN) }];
  return Array.from({ length: runs }, (_, index) => {
    const start = span.start + (room * BigInt(index)) / BigInt(runs - 1);
    return { start, end: start + SAMPLE_RUN };
  });
}

export interface Plan {
  spans: Spans;
  /** Whether anything had to be left out. */
  cut: boolean;
}

/** How many records to read at most, and optionally among which offsets. */
export interface Room {
  records: number;
  within?: Spans;
}

const UNLIMITED: Room = { records: Infinity };

/** What to read next, less what has been read. */
function plan(facts: Facts, room: Room, priorities: Priorities): Plan {
  const spans: Spans = new Map();
  const read = valueOf(facts.records)?.partitions;
  let left = room.records;
  let cut = false;
  const wishes = (valueOf(facts.bounds)?.partitions ?? []).map((bounds) => ({
    bounds,
    tiers: priorities(bounds, { start: bounds.windowStart, end: bounds.windowEnd }),
  }));
  for (let tier = 0; wishes.some(({ tiers }) => tier < tiers.length); tier++) {
    for (const { bounds, tiers } of wishes) {
      const { partition, logStart, highWatermark } = bounds;
      const planned = spans.get(partition) ?? [];
      const allowed = room.within ? (room.within.get(partition) ?? []) : [{ start: logStart, end: highWatermark }];
      const retained = intersect(tiers[tier] ?? [], allowed);
      const granted = subtract(retained, [...planned, ...(read?.get(partition)?.read ?? [])]).map((span) => {
        const size = Math.max(0, Math.min(sizeOf(span), left));
        cut ||= size < sizeOf(span);
        left -= size;
        return { start: span.start, end: span.start + BigInt(size) };
      });
      const all = unite([...planned, ...granted]);
      if (all.length > 0) spans.set(partition, all);
    }
  }
  return { spans, cut };
}

/** What neither the ledger nor offset columns confirm. A batch is read whole, also past the window, to count the rows that it owes. */
function notLoggedFinder(facts: Facts): (partition: number, window: Span) => Span[] {
  const ledger = valueOf(facts.ledger);
  const [attempts, written] = [byPartition(ledger?.attempts), byPartition(ledger?.written)];
  const [doubtful, held] = [byPartition(ledger?.doubtful), byPartition(valueOf(facts.offsetsHeld) ?? [])];
  return (partition, window) =>
    unite([
      ...subtract([window], [...(written.get(partition) ?? []), ...(held.get(partition) ?? [])]),
      ...intersect([window], doubtful.get(partition) ?? []),
      ...(attempts.get(partition) ?? []).filter((attempt) => overlaps(attempt, window)),
    ]);
}

export function planEverything(facts: Facts, room: Room): Plan {
  const notLogged = notLoggedFinder(facts);
  return plan(facts, room, ({ partition }, window) => [notLogged(partition, window), [window]]);
}

/** The gaps behind the consumer first, then a spread of the rest, and last the backlog ahead of it. */
export function planGapsAndSample(facts: Facts, room: Room): Plan {
  const partitions = valueOf(facts.bounds)?.partitions.length ?? 1;
  const runs = Math.max(2, Math.round(SAMPLE_RECORDS / Number(SAMPLE_RUN) / partitions));
  const notLogged = notLoggedFinder(facts);
  const held = byPartition(valueOf(facts.offsetsHeld) ?? []);
  return plan(facts, room, ({ partition }, window) => {
    // Rows of an earlier life of the topic can fill a gap. They then lie at its edge, or are the oldest.
    const edges = (held.get(partition) ?? [])
      .flatMap(({ start, end }) => [start, end - 1n])
      .map((start) => ({ start, end: start + 1n }));
    const doubtful = notLogged(partition, window);
    const position = positionIn(partition, facts) ?? window.end;
    const behind = intersect(doubtful, [{ start: 0n, end: position + SAMPLE_RUN }]);
    return [behind, sizeOf(window) > 0 ? spread(window, runs) : [], unite(edges), doubtful];
  });
}

/** A few records from outside the window that the consumer has passed, those next to it among them. */
export function planNeighbours(facts: Facts): Spans {
  return plan(facts, UNLIMITED, ({ partition, logStart }, { start, end }) => {
    const sides = [
      { start: logStart, end: start },
      { start: end, end: positionIn(partition, facts) ?? end },
    ];
    return [sides.flatMap((side) => spread(side, 4))];
  }).spans;
}

/** A few offsets from all that the topic retains before the window, of its first partitions. */
export function placesBeforeWindow(facts: Facts): Place[] {
  return (valueOf(facts.bounds)?.partitions ?? [])
    .slice(0, 8)
    .flatMap(({ partition, logStart, windowStart }) =>
      unite(spread({ start: logStart, end: windowStart }, 4)).flatMap((span) =>
        Array.from({ length: sizeOf(span) }, (_, index) => ({ partition, offset: span.start + BigInt(index) })),
      ),
    );
}

/** A few records from between the window's end and the consumer's position. */
export function planAfterWindow(facts: Facts, partitions: ReadonlySet<number>): Plan {
  return plan(facts, UNLIMITED, ({ partition }, { end }) => [
    partitions.has(partition) ? spread({ start: end, end: positionIn(partition, facts) ?? end }, 4) : [],
  ]);
}

/** What follows the window. */
export function planLater(facts: Facts, room: Room): Plan {
  return plan(facts, room, ({ highWatermark }, { end }) => [[{ start: end, end: highWatermark }]]);
}
