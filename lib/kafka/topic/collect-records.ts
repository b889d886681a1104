import { placeOf, type Place, type RecordsRead, type TopicRecord } from "@/lib/model/facts/records";
import { byPartition, sumOf } from "@/lib/model/grouping";
import { evidenceOf, gap, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { compareOffsets, maxOffset, totalSize, unite, type Span } from "@/lib/model/span";
import { formatCount } from "@/lib/wording/count";
import type { ReadResult } from "../client/fetch";
import type { FetchedRecord } from "../client/source";
import type { Collection } from "../collection";
import type { RecordReading } from "../records/reading";
import { describer, readingOf, shownContent } from "./describe-record";
import { RecordCache } from "./record-cache";

export const MOST_CONTENTS_KEPT = 100_000;
const MOST_PREVIEWS_HELD = 10_000;
const MOST_SEARCHED = 50_000;
export const CHECK_BROKERS =
  "Check that the brokers are up and that Rowtrace's user may read the topic, then run again.";

export type Spans = Map<number, Span[]>;

export const NO_RECORDS: Observed<RecordsRead> = observed(
  { partitions: new Map(), shortfall: null, widened: false },
  [],
);

export const spanCount = (spans: Spans): number => sumOf([...spans.values()], totalSize);

/** For a read that is of no use unless every partition gave all that was asked of it. */
export function requireWhole(read: Observed<ReadResult>, remedy: string): Observed<ReadResult> {
  const problem = valueOf(read)?.problems[0];
  return problem === undefined ? read : gap(problem, remedy, read.evidence);
}

/** Adds the offsets of one read, and the records that were kept of it, to those of earlier reads. */
export function addRead<T extends Place>(
  all: Map<number, { read: Span[]; records: T[] }>,
  spans: Spans,
  fresh: T[],
): void {
  const added = byPartition(fresh);
  for (const [partition, read] of spans) {
    const known = all.get(partition) ?? { read: [], records: [] };
    const records = known.records.concat(added.get(partition) ?? []).sort((a, b) => compareOffsets(a.offset, b.offset));
    all.set(partition, { ...known, read: unite([...known.read, ...read]), records });
  }
}

/** Which records a search holds. `mayKeep` spares describing most of the others. */
export interface Search {
  keeps: (record: TopicRecord) => boolean;
  mayKeep?: (record: FetchedRecord) => boolean;
}

/** Reads `wanted`, and adds it to what was read before. */
export async function readRecords(
  collection: Collection,
  title: string,
  wanted: Spans,
  before: Observed<RecordsRead> | null = null,
  search?: Search,
): Promise<Observed<RecordsRead>> {
  const { topic, facts } = collection;
  const earlier = before ?? NO_RECORDS;
  if (!facts.bounds.ok) return facts.bounds;
  if (!topic || !earlier.ok || spanCount(wanted) === 0) return earlier;

  const [describe, cache] = [describer(collection), RecordCache.of(topic)];
  const kept = sumOf([...earlier.value.partitions.values()], ({ records }) => records.length);
  const fresh: TopicRecord[] = [];
  const result = await topic.read({
    title,
    spans: wanted,
    columns: ["partition", "offset", "timestamp", "key", "value"],
    prepare: collection.decoder.prepare,
    visit: (record) => {
      if (search?.mayKeep?.(record) === false) return null;
      const described = describe(record, kept + fresh.length < MOST_CONTENTS_KEPT);
      if (search?.keeps(described) === false) return null;
      // A replay of a record with no id is known by its key.
      if (!search && described.id !== null && kept + fresh.length >= MOST_PREVIEWS_HELD) described.preview = undefined;
      fresh.push(described);
      cache.add(record);
      return () => {
        const { key, value } = shownContent(collection, record);
        return [record.partition, record.offset, record.timestampMs, key, value];
      };
    },
  });
  if (!result.ok) {
    const { reason, remedy } = result;
    return before ? observed({ ...earlier.value, shortfall: { reason, remedy } }, evidenceOf(earlier, result)) : result;
  }

  const partitions = new Map(earlier.value.partitions);
  addRead(partitions, result.value.read, fresh);
  const [problem, ...others] = result.value.problems;
  const failure = problem && {
    reason: problem + (others.length > 0 ? ` ${formatCount(others.length)} more partitions failed too.` : ""),
    remedy: CHECK_BROKERS,
  };
  const shortfall = failure ? failure : earlier.value.shortfall;
  return observed({ ...earlier.value, partitions, shortfall }, evidenceOf(earlier, result));
}

/** Searches each partition from its offset in `from` to its end. Past `most`, only the newest records are read. */
export async function readNewest(
  collection: Collection,
  title: string,
  from: Map<number, bigint>,
  { keeps, mayKeep }: Search,
  most: number = Math.min(MOST_SEARCHED, collection.scope.limits.maxRecords),
): Promise<{ read: Observed<RecordsRead>; whole: boolean }> {
  const spans: Spans = new Map();
  let whole = true;
  for (const { partition, logStart, highWatermark: end } of valueOf(collection.facts.bounds)?.partitions ?? []) {
    const wanted = maxOffset(logStart, from.get(partition) ?? end);
    const start = maxOffset(wanted, end - BigInt(Math.ceil(most / from.size)));
    whole &&= start === wanted;
    if (start < end) spans.set(partition, [{ start, end }]);
  }
  const search: Search = { mayKeep, keeps: (record) => !record.aborted && keeps(record) };
  const read = await readRecords(collection, title, spans, null, search);
  return { read, whole: whole && valueOf(read)?.shortfall === null };
}

/** Goes over records that the run has read before. The call leaves no evidence, since it shows nothing new. */
export async function revisit(
  collection: Collection,
  spans: Spans,
  visit: (record: FetchedRecord) => void,
): Promise<Observed<unknown>> {
  const { topic, decoder, recorder } = collection;
  const cached = topic ? RecordCache.of(topic).all(spans) : [];
  for (const record of cached ?? []) visit(record);
  if (!topic || cached) return observed(null, []);
  const read = await topic.read({
    title: "Records, in full",
    spans,
    columns: [],
    prepare: decoder.prepare,
    visit: (record) => {
      visit(record);
      return null;
    },
  });
  return recorder.unkept(requireWhole(read, "Check that the brokers are up, then run again."));
}

/** Asks of a few records what is too much to keep of all. */
export async function readAgain<P extends Place, T>(
  collection: Collection,
  places: P[],
  ask: (reading: RecordReading, place: P, timestampMs: number) => T,
): Promise<Observed<Map<P, T>>> {
  const wanted = new Map(places.map((place) => [placeOf(place), place]));
  const answers = new Map<P, T>();
  const spansOf = (own: P[]) => unite(own.map(({ offset }) => ({ start: offset, end: offset + 1n })));
  const spans = new Map([...byPartition(places)].map(([partition, own]) => [partition, spansOf(own)]));
  const read = await revisit(collection, spans, (record) => {
    const place = wanted.get(placeOf(record));
    if (place) answers.set(place, ask(readingOf(collection, record), place, record.timestampMs));
  });
  return mapObserved(read, () => answers);
}
