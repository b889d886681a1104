import { bucketOf, type Entry } from "@/lib/core/classification";
import { MOST_PLAN_RECORDS } from "@/lib/core/presentation";
import { needsReplay } from "@/lib/core/recovery";
import { isSameStory } from "@/lib/core/segments";
import { addRead, NO_RECORDS, readRecords, spanCount, type Spans } from "@/lib/kafka/topic/collect-records";
import type { Facts } from "@/lib/model/facts";
import { mayBeCompacted } from "@/lib/model/facts/kafka";
import { allRecords, type CountedRun, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { byPartition, greatest, least } from "@/lib/model/grouping";
import { evidenceOf, observed, valueOf } from "@/lib/model/observed";
import { compareOffsets, minOffset, sizeOf } from "@/lib/model/span";
import { PlainJudge } from "../classify/plain-records";
import { classify } from "../classify/window";
import type { TableCollection } from "../client/session";
import { findOwners } from "./collect-owners";
import { sharersOf } from "./collect-rivals";
import { findRespelled, findRows, lookupSubject, mayBeInFlight } from "./collect-rows";
import { compareValues } from "./collect-values";
import { hashOf } from "./id-hashes";
import type { Released } from "./released";

export type Checked = Pick<Facts, "records" | "rows">;
type Held = Entry & { record: TopicRecord };

const RECORDS_PER_SLICE = 8000;
const SLICES_SHOWN = 2;
/** A shorter range has nothing between its ends. */
const SHORTEST_RANGE = 3;
// The offset map shows the first records of a range.
const RUNS_WITH_PREVIEWS = 60;
const PREVIEWS_PER_RUN = 50;

function* slicesOf(wanted: Spans): Generator<Spans> {
  let [slice, room] = [new Map() as Spans, RECORDS_PER_SLICE];
  for (const [partition, spans] of [...wanted].sort(([a], [b]) => a - b))
    for (const whole of spans.filter((span) => sizeOf(span) >= SHORTEST_RANGE))
      for (let { start } = whole; start < whole.end;) {
        const span = { start, end: minOffset(whole.end, start + BigInt(room)) };
        start = span.end;
        if (!slice.get(partition)?.push(span)) slice.set(partition, [span]);
        if ((room -= sizeOf(span)) > 0) continue;
        yield slice;
        slice = new Map();
        room = RECORDS_PER_SLICE;
      }
  if (slice.size > 0) yield slice;
}

const follows = (last: Held, { partition, start, record, decision }: Held): boolean =>
  last.partition === partition &&
  last.end === start &&
  isSameStory(last.decision, decision) &&
  last.record.misfit?.column === record.misfit?.column &&
  last.record.binary === record.binary;

/**
 * Checks more records than are worth holding, a slice at a time and as any others are. Of each range that fared alike it
 * holds the ends, so that whatever the run learns later is still brought to bear on it.
 */
export class RangeCheck {
  #runs = 0;
  #named = 0;

  private constructor(
    private readonly collection: TableCollection,
    private readonly released: Released,
  ) {}

  /** Null where each record has a fate of its own still to come: down a route, or by its key. */
  static of(collection: TableCollection, released: Released): RangeCheck | null {
    const { scope, facts } = collection;
    const needsEach = facts.route.ok || mayBeCompacted(facts.topicSettings) || !PlainJudge.of(scope, facts);
    return needsEach ? null : new RangeCheck(collection, released);
  }

  /** It leaves unread what it has no `room` to hold, or cannot check. */
  async sweep(title: string, wanted: Spans, before: Checked | null, room: number): Promise<Checked | null> {
    const { recorder } = this.collection;
    const [deadLetters, earlier] = [await this.released.letters(), before?.records ?? NO_RECORDS];
    if (!valueOf(deadLetters)?.complete || !earlier.ok) return before;
    const partitions = new Map(earlier.value.partitions);
    const known = before && valueOf(before.rows);
    const found: RowsFound = { doubt: null, ...known, byId: new Map(known?.byId) };
    const [reads, lookUps] = [[...earlier.evidence], [...(before?.rows.evidence ?? [])]];
    const subject = lookupSubject(this.collection);
    let slices = 0;
    for (const slice of slicesOf(wanted)) {
      if (spanCount(slice) > room) break;
      const facts = await this.#check(title, slice, deadLetters);
      const { records, rows } = facts;
      const isSound = records.ok && !records.value.shortfall && rows.ok === subject.ok;
      if (isSound && slices++ < SLICES_SHOWN) {
        reads.push(...records.evidence);
        lookUps.push(...(rows.ok ? rows.evidence : []));
      } else recorder.forget(observed(null, evidenceOf(records, ...(subject.ok ? [rows] : []))));
      if (!isSound) break;

      const { held, counted } = this.#fold(facts);
      addRead(partitions, slice, held);
      for (const [partition, runs] of byPartition(counted)) {
        const own = partitions.get(partition) ?? { read: [], records: [] };
        partitions.set(partition, {
          ...own,
          counted: [...(own.counted ?? []), ...runs].sort((a, b) => compareOffsets(a.start, b.start)),
        });
      }
      room -= held.length;
      if (!rows.ok) continue;
      found.doubt ??= rows.value.doubt;
      found.isAstray ||= rows.value.isAstray;
      for (const id of held.flatMap((record) => record.id ?? [])) {
        const own = rows.value.byId.get(id);
        if (own) found.byId.set(id, own);
      }
    }
    return {
      records: observed({ ...earlier.value, partitions }, reads),
      rows: subject.ok ? observed(found, lookUps) : subject,
    };
  }

  async #check(title: string, slice: Spans, deadLetters: Facts["deadLetters"]): Promise<Facts> {
    const { collection } = this;
    const records = await readRecords(collection, title, slice);
    const makers = allRecords(records).filter(({ tombstone }) => !tombstone);
    let facts = { ...collection.facts, records, deadLetters, rows: await findRows(collection, "Id look-up", makers) };
    for (const learn of [findRespelled, compareValues])
      facts = { ...facts, rows: await learn({ ...collection, facts }) };
    return { ...facts, rows: await findOwners({ ...collection, facts }, true) };
  }

  /** Whether there is no more to be said of a record than its decision does. */
  #isOrdinary({ record, decision }: Held, facts: Facts): boolean {
    const { scope } = this.collection;
    const isOdd = record.tombstone || record.aborted || record.filtered || !!record.undecoded || !!record.binaryHeader;
    if (isOdd || record.timestampMs < scope.fromMs || decision.duplicates || decision.attempt?.partRows) return false;
    if (!facts.rows.ok) return true;
    const rows = record.id === null ? undefined : facts.rows.value.byId.get(record.id);
    if (rows?.length === 0) return bucketOf(decision) === "pending" || !mayBeInFlight(record, { scope, facts });
    const { collapses, fedByView } = valueOf(facts.table) ?? {};
    const isAlone = !collapses && !fedByView && !sharersOf(facts);
    return isAlone && rows?.length === 1 && rows[0]?.count === 1 && bucketOf(decision) === "present";
  }

  #fold(facts: Facts): { held: TopicRecord[]; counted: (CountedRun & { partition: number })[] } {
    const ranges: Held[][] = [];
    for (const entry of classify(this.collection.scope, facts).entries) {
      const own = entry.record && { ...entry, record: entry.record };
      if (!own || !this.#isOrdinary(own, facts)) continue;
      const last = ranges.at(-1)?.at(-1);
      if (last && follows(last, own)) ranges.at(-1)?.push(own);
      else ranges.push([own]);
    }
    const gone = new Set<TopicRecord>();
    const counted = ranges.flatMap((range) => {
      const shown =
        this.#runs++ < RUNS_WITH_PREVIEWS
          ? Math.min(PREVIEWS_PER_RUN, this.collection.scope.limits.fullCheckRecords)
          : 0;
      const [first, ...inner] = range.slice(Math.max(0, shown - 1)).map(({ record }) => record);
      const last = inner.pop();
      if (!first || !last || inner.length === 0) return [];
      for (const record of inner) gone.add(record);
      const isPlanned = range.some(({ decision }) => needsReplay(bucketOf(decision)));
      return this.#countedRun([first, last], inner, isPlanned);
    });
    return { held: allRecords(facts.records).filter((record) => !gone.has(record)), counted };
  }

  #countedRun(ends: CountedRun["ends"], inner: TopicRecord[], isPlanned: boolean): CountedRun & { partition: number } {
    const [{ partition, offset }, last] = ends;
    const times = inner.map(({ timestampMs }) => timestampMs);
    const named = inner
      .slice(0, isPlanned ? MOST_PLAN_RECORDS - this.#named : 0)
      .map(({ id, eventMs }) => ({ id, eventMs }));
    this.#named += named.length;
    const hasIds = inner.every(({ id }) => id !== null);
    const idHashes = Float64Array.from(hasIds ? inner : [], ({ id }) => hashOf(id ?? ""));
    this.released.hashes.add(partition, offset + 1n, idHashes);
    const digests = Float64Array.from(inner, ({ digest }) => digest);
    const [firstMs, lastMs] = [least(times) ?? 0, greatest(times) ?? 0];
    return { partition, start: offset + 1n, end: last.offset, firstMs, lastMs, ends, digests, idHashes, named };
  }
}
