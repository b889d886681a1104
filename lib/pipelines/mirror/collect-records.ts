import type { Arrival, MirrorReadings, MirrorRecords, Original } from "@/lib/model/facts/mirror";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import type { Limits } from "@/lib/model/pipeline";
import { maxOffset, minOffset } from "@/lib/model/span";
import { backlogOf, partitionStatesOf, restampsIn, within, type PartitionState } from "./classify/partitions";
import { boundaryOf, startOf } from "./classify/positions";
import type { Period, Place, Side } from "./collect-side";

/** How many records on each side of an offset are read to recognise it on the other cluster. */
const PAD = 20n;
/** A mirror that restarts repeats what it copied since it last saved its offsets, by default up to a minute's worth. */
const REPEAT_REACH_MS = 120_000;
const CLOCK_SKEW_MS = 60_000;
/** The rest of the limit is kept for the groups' positions and the end of the log. */
const WINDOW_SHARE = 0.9;

const before = (partition: number, end: bigint): Place => ({ partition, start: end - PAD, end });
const after = (partition: number, start: bigint): Place => ({ partition, start, end: start + PAD });

/** Timestamps may be a little out of order. */
const padded = (place: Place): Place => ({ ...place, end: place.end + PAD });

/** Decides which records of the two topics to read. They find each other by time, never by offset. */
export class Comparison {
  readonly #floors = new Map<number, bigint>();

  constructor(
    private readonly source: Side<Original>,
    private readonly target: Side<Arrival>,
    /** Kept up to date by the caller. */
    private readonly facts: MirrorReadings,
  ) {}

  get records(): Observed<MirrorRecords> {
    const { source, target } = this;
    const shortfall = source.shortfall ?? target.shortfall;
    const value = { source: source.offsetRanges, target: target.offsetRanges, floors: this.#floors, shortfall };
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
    const windows = source.bounds.map(({ partition, windowStart: start, windowEnd: end }) => ({
      partition,
      start,
      end,
    }));
    const most = Math.ceil(maxRecords * WINDOW_SHARE);
    await source.read("Records of the window", windows, most);
    const periods = source.periodsOf(windows);
    const copies = await this.#onTarget("Offsets of the window's copies", periods);
    for (const { partition, start } of copies) this.#floors.set(partition, start);
    await target.read("Copies of the window", copies, most);

    await this.#readLandmarks(windows, copies);
    await source.read("Rest of the window", windows);
    await this.#readForOpenRecords(windows);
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
  async #readForOpenRecords(windows: Place[]): Promise<void> {
    const open = this.states().flatMap(({ partition, source, copiesOf, floor, log }) => {
      const window = windows.find((own) => own.partition === partition) ?? { start: 0n, end: 0n };
      const isOpen = within(source.records, window).some((record) => !record.aborted && !copiesOf.has(record));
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
