import { recordsWithin } from "@/lib/core/window";
import type { FetchedRecord } from "@/lib/kafka/client/source";
import type { Collection } from "@/lib/kafka/collection";
import { addRead, CHECK_BROKERS } from "@/lib/kafka/topic/collect-records";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import type { Arrival, MirrorReadings, MirrorRecords, Original, RecordsInRanges } from "@/lib/model/facts/mirror";
import { greatest, groupBy, least, sumOf } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import type { Limits } from "@/lib/model/pipeline";
import { intersect, maxOffset, minOffset, sizeOf, subtract, totalSize, unite, type Span } from "@/lib/model/span";
import { formatCount } from "@/lib/wording/count";
import { backlogOf, partitionStatesOf, restampsIn, type PartitionState } from "./classify/partitions";
import { boundaryOf, startOf } from "./classify/positions";
import type { End } from "./client/internal-topics";

/** How many records on each side of an offset are read to recognise it on the other cluster. */
const PAD = 20n;
/** A mirror that restarts repeats what it copied since it last saved its offsets, by default up to a minute's worth. */
const REPEAT_REACH_MS = 120_000;
const CLOCK_SKEW_MS = 60_000;
/** The rest of the limit is kept for the groups' positions and the end of the log. */
const WINDOW_SHARE = 0.9;

type Place = Span & { partition: number };

interface Period {
  partition: number;
  fromMs: number;
  /** Included. */
  toMs: number;
}

/** What has been read of the topic on one cluster. No offset is read twice, and no more than `maxRecords` in all. */
export class Side<T extends Arrival> {
  readonly partitions = new Map<number, RecordsInRanges<T>>();
  readonly evidence: string[] = [];
  shortfall: MirrorRecords["shortfall"] = null;
  left: number;

  constructor(
    private readonly collection: Collection,
    readonly end: End,
    public bounds: PartitionBounds[],
    private readonly describe: (record: FetchedRecord) => T,
  ) {
    this.left = collection.scope.limits.maxRecords;
  }

  get whole(): Place[] {
    return this.bounds.map(({ partition, logStart: start, highWatermark: end }) => ({ partition, start, end }));
  }

  /** How many offsets reading these would take. */
  cost(places: Place[]): number {
    return sumOf([...this.#unread(places).values()], totalSize);
  }

  /** Reads as much of them as `most` allows, from their starts. */
  async read(title: string, places: Place[], most = this.left): Promise<void> {
    const { scope, decoder } = this.collection;
    const spans = this.#unread(places);
    let allowed = Math.min(most, this.left);
    for (const [partition, wanted] of spans) {
      const granted = wanted.map(({ start, end }) => {
        const span = { start, end: minOffset(end, start + BigInt(allowed)) };
        allowed -= sizeOf(span);
        this.left -= sizeOf(span);
        return span;
      });
      if (totalSize(granted) < totalSize(wanted)) {
        this.shortfall ??= {
          reason: `A run reads at most ${formatCount(scope.limits.maxRecords)} records from each cluster.`,
          remedy: "Investigate a shorter window, or raise `limits.maxRecords`.",
        };
      }
      if (totalSize(granted) === 0) spans.delete(partition);
      else spans.set(partition, unite(granted));
    }
    if (spans.size === 0) return;

    const fresh: T[] = [];
    const result = await this.end.reader.read({
      title,
      spans,
      columns: ["partition", "offset", "timestamp"],
      prepare: decoder.prepare,
      visit: (record) => {
        fresh.push(this.describe(record));
        return () => [record.partition, record.offset, record.timestampMs];
      },
    });
    this.evidence.push(...result.evidence);
    if (!result.ok) {
      this.shortfall = { reason: result.reason, remedy: result.remedy };
      return;
    }
    if (result.value.problems[0]) this.shortfall = { reason: result.value.problems[0], remedy: CHECK_BROKERS };
    addRead(this.partitions, result.value.read, fresh);
  }

  /** For what only makes a count exact, so that part of it would be of no use. */
  async readIfItFits(title: string, places: Place[]): Promise<void> {
    if (this.cost(places) <= this.left) await this.read(title, places);
  }

  /** The times of the records that were read in these places. */
  periodsOf(places: Place[]): Period[] {
    return places.flatMap((place) => {
      const times = recordsWithin(this.partitions.get(place.partition)?.records ?? [], place).map(
        (one) => one.timestampMs,
      );
      const [fromMs, toMs] = [least(times), greatest(times)];
      return fromMs === null || toMs === null ? [] : [{ partition: place.partition, fromMs, toMs }];
    });
  }

  /** Where each period begins here, and where the first later record is. Nothing where the search fails. */
  async placesOf(title: string, periods: Period[]): Promise<Place[]> {
    const ends = new Map(this.bounds.map(({ partition, highWatermark }) => [partition, highWatermark]));
    const asked = periods.filter(({ partition }) => ends.has(partition));
    if (asked.length === 0) return [];
    // Negative times have meanings of their own in the request.
    const seeks = asked.flatMap(({ partition, fromMs, toMs }) =>
      [fromMs, toMs + 1].map((atMs) => ({ partition, atMs: Math.max(0, atMs) })),
    );
    const found = await this.end.cluster.seek(title, this.end.topic, seeks);
    this.evidence.push(...found.evidence);
    if (!found.ok) {
      this.shortfall = { reason: found.reason, remedy: found.remedy };
      return [];
    }
    return asked.map(({ partition, fromMs }, index) => {
      const last = ends.get(partition) ?? 0n;
      const at = (position: number): bigint => minOffset(found.value[position] ?? last, last);
      return { partition, start: fromMs < 0 ? 0n : at(2 * index), end: at(2 * index + 1) };
    });
  }

  #unread(places: Place[]): Map<number, Span[]> {
    const wanted = groupBy(places, ({ partition }) => partition);
    return new Map(
      this.whole.map(({ partition, ...log }) => [
        partition,
        subtract(intersect(wanted.get(partition) ?? [], [log]), this.partitions.get(partition)?.read ?? []),
      ]),
    );
  }
}

function windowOf({ partition, windowStart, windowEnd }: PartitionBounds): Place {
  return { partition, start: windowStart, end: windowEnd };
}

const before = (partition: number, end: bigint): Place => ({ partition, start: end - PAD, end });
const after = (partition: number, start: bigint): Place => ({ partition, start, end: start + PAD });

/** Timestamps may be a little out of order. */
const padded = (place: Place): Place => ({ ...place, end: place.end + PAD });

/** Decides which records of the two topics to read. They find each other by time, never by offset. */
export class Comparison {
  readonly #floors = new Map<number, bigint>();

  constructor(
    private readonly source: Side<Original>,
    readonly target: Side<Arrival>,
    /** Kept up to date by the caller. */
    readonly facts: MirrorReadings,
  ) {}

  get records(): Observed<MirrorRecords> {
    const { source, target } = this;
    const shortfall = source.shortfall ?? target.shortfall;
    const value = { source: source.partitions, target: target.partitions, floors: this.#floors, shortfall };
    return observed(value, [...source.evidence, ...target.evidence]);
  }

  states(): PartitionState[] {
    return partitionStatesOf({ ...this.facts, mirrorRecords: this.records });
  }

  async read({ fullCheckRecords, maxRecords }: Limits): Promise<void> {
    const { source, target } = this;
    if (Math.max(source.cost(source.whole), target.cost(target.whole)) <= Math.min(fullCheckRecords, maxRecords)) {
      await Promise.all([source.read("Records", source.whole), target.read("Records", target.whole)]);
      return;
    }
    const windows = source.bounds.map(windowOf);
    const most = Math.ceil(maxRecords * WINDOW_SHARE);
    await source.read("Records of the window", windows, most);
    const periods = source.periodsOf(windows);
    const copies = await this.#onTarget("Offsets of the window's copies", periods);
    for (const { partition, start } of copies) this.#floors.set(partition, start);
    await target.read("Copies of the window", copies, most);

    await this.#readLandmarks(windows, copies);
    await source.read("Rest of the window", windows);
    await this.#readForOpenRecords();
    await this.#readForCounts();
    const reach = periods.map((period) => ({ ...period, toMs: period.toMs + REPEAT_REACH_MS }));
    await target.read("Later copies of the window", await this.#onTarget("Offsets after the window", reach));
  }

  #onTarget(title: string, periods: Period[]): Promise<Place[]> {
    const skewMs = restampsIn(this.facts) ? CLOCK_SKEW_MS : 0;
    const widened = periods.map((own) => ({ ...own, fromMs: own.fromMs - skewMs, toMs: own.toMs + skewMs }));
    return this.target.placesOf(title, widened);
  }

  /** The window's edges, the ends of both logs, and the groups' commits. */
  async #readLandmarks(windows: Place[], copies: Place[]): Promise<void> {
    const { source, target } = this;
    const commits = (valueOf(this.facts.mirrorGroups) ?? []).flatMap(({ onSource }) => [...(valueOf(onSource) ?? [])]);
    const onSource = [
      ...windows.flatMap(({ partition, start, end }) => [before(partition, start), after(partition, end)]),
      ...source.whole.map(({ partition, end }) => before(partition, end)),
      ...commits.map(([partition, offset]) => ({ partition, start: offset - PAD, end: offset + PAD })),
    ];
    const onTarget = [
      ...target.whole.map(({ partition, end }) => before(partition, end)),
      ...copies.flatMap(({ partition, start, end }) => [before(partition, start), after(partition, end)]),
    ];
    await Promise.all([
      source.read("Records at edges and commits", onSource),
      target.read("Records at edges", onTarget),
    ]);
    // Both sides get all records of these times: equal records pair up rightly only if none of them is left out.
    const periods = [...source.periodsOf(onSource), ...target.periodsOf(onTarget)];
    const [offsetsTitle, recordsTitle] = ["Offsets at the same times", "Records of the same times"];
    const [originals, theirCopies] = await Promise.all([
      source.placesOf(offsetsTitle, periods),
      this.#onTarget(offsetsTitle, periods),
    ]);
    await Promise.all([
      source.read(recordsTitle, originals.map(padded)),
      target.read(recordsTitle, theirCopies.map(padded)),
    ]);
  }

  /** A record with no copy so far may have one out of order, or from a repair, anywhere up to the target's end. */
  async #readForOpenRecords(): Promise<void> {
    const open = this.states().flatMap(({ partition, bounds, source, copiesOf, floor, log }) => {
      const window = windowOf(bounds);
      const isOpen = recordsWithin(source.records, window).some((record) => !record.aborted && !copiesOf.has(record));
      return isOpen && log ? [{ partition, start: floor, end: log.end }] : [];
    });
    await this.target.read("Records after the window's copies", open);
  }

  async #readForCounts(): Promise<void> {
    const states = this.states();
    const between = (valueOf(this.facts.mirrorGroups) ?? []).flatMap((group) =>
      states.flatMap((state): Place[] => {
        const { partition, log } = state;
        const committed = valueOf(group.onSource)?.get(partition);
        const boundary = committed === undefined ? null : boundaryOf(state, committed);
        const { offset, resume } = startOf(group, state, this.facts);
        if (boundary === null || !log || resume === "unknown") return [];
        if (offset === null) return [{ partition, ...log }];
        return [{ partition, start: minOffset(offset, boundary), end: maxOffset(offset, boundary) }];
      }),
    );
    await this.target.readIfItFits("Records that a failover would reread or skip", between);
    const waiting = states.map(backlogOf).flatMap(({ partition, span }) => (span ? [{ partition, ...span }] : []));
    await this.source.readIfItFits("Records not yet copied", waiting);
  }
}
