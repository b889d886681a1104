import type { MirrorCluster } from "@/lib/kafka/client/mirror-cluster";
import type { FetchedRecord, TopicReader } from "@/lib/kafka/client/source";
import type { PartitionBounds } from "@/lib/model/facts/kafka";
import type { Arrival, MirrorRecords, Rangees } from "@/lib/model/facts/mirror";
import { greatest, groupBy, least, sumOf } from "@/lib/model/grouping";
import { compareOffsets, intersect, minOffset, sizeOf, subtract, totalSize, unite, type Span } from "@/lib/model/span";
import { formatCount } from "@/lib/wording/count";
import { within } from "./classify/partitions";

export type Place = Span & { partition: number };

export interface Period {
  partition: number;
  fromMs: number;
  /** Included. */
  toMs: number;
}

interface Setup<T> {
  cluster: MirrorCluster;
  topic: string;
  reader: TopicReader;
  bounds: PartitionBounds[];
  maxRecords: number;
  prepare: (records: FetchedRecord[]) => Promise<void>;
  describe: (record: FetchedRecord) => T;
}

const CHECK_ACCESS = "Check that the brokers are up and that Rowtrace's user may read the topic, then run again.";

/** What has been read of the topic on one cluster. No offset is read twice, and no more than `maxRecords` in all. */
export class Side<T extends Arrival> {
  readonly offsetRanges = new Map<number, Rangees<T>>();
  readonly evidence: string[] = [];
  shortfall: MirrorRecords["shortfall"] = null;
  bounds: PartitionBounds[];
  left: number;

  constructor(private readonly setup: Setup<T>) {
    this.bounds = setup.bounds;
    this.left = setup.maxRecords;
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
    const { reader, prepare, describe, maxRecords } = this.setup;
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
          reason: `A run reads at most ${formatCount(maxRecords)} records from each cluster.`,
          remedy: "Investigate a shorter window, or raise `limits.maxRecords`.",
        };
      }
      if (totalSize(granted) === 0) spans.delete(partition);
      else spans.set(partition, unite(granted));
    }
    if (spans.size === 0) return;

    const fresh: T[] = [];
    const result = await reader.read({
      title,
      spans,
      columns: ["partition", "offset", "timestamp"],
      prepare,
      visit: (record) => {
        fresh.push(describe(record));
        return () => [record.partition, record.offset, record.timestampMs];
      },
    });
    this.evidence.push(...result.evidence);
    if (!result.ok) {
      this.shortfall = { reason: result.reason, remedy: result.remedy };
      return;
    }
    if (result.value.problems[0]) this.shortfall = { reason: result.value.problems[0], remedy: CHECK_ACCESS };
    const byPartition = groupBy(fresh, ({ partition }) => partition);
    for (const [partition, read] of result.value.read) {
      const known = this.offsetRanges.get(partition) ?? { read: [], records: [] };
      const records = known.records.concat(byPartition.get(partition) ?? []);
      records.sort((a, b) => compareOffsets(a.offset, b.offset));
      this.offsetRanges.set(partition, { read: unite([...known.read, ...read]), records });
    }
  }

  /** For what only makes a count exact, so that part of it would be of no use. */
  async readIfItFits(title: string, places: Place[]): Promise<void> {
    if (this.cost(places) <= this.left) await this.read(title, places);
  }

  /** The times of the records that were read in these places. */
  periodsOf(places: Place[]): Period[] {
    return places.flatMap((place) => {
      const times = within(this.offsetRanges.get(place.partition)?.records ?? [], place).map((one) => one.timestampMs);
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
    const found = await this.setup.cluster.seek(title, this.setup.topic, seeks);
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
        subtract(intersect(wanted.get(partition) ?? [], [log]), this.offsetRanges.get(partition)?.read ?? []),
      ]),
    );
  }
}
