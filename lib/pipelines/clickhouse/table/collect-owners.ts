import { bucketOf, type Decision, type Entry } from "@/lib/core/classification";
import { valuesOf } from "@/lib/kafka/identity/row-values";
import { readAgain, readNewest, readRecords, type Search } from "@/lib/kafka/topic/collect-records";
import { ordinaryIdentifier } from "@/lib/kafka/topic/describe-record";
import { isInTable } from "@/lib/model/accounting";
import { allRecords, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { distinct, greatest, groupBy, sumOf } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { classify } from "../classify/window";
import type { TableCollection } from "../client/session";
import { findStored, type Stored, type Values } from "./collect-values";
import { Placement } from "./placement";
import { spansBeforeWindow } from "./read-plan";
import { earliestAppendMs, RemovalFinder } from "./removal-finder";
import { NEIGHBOURHOOD_MS } from "./search-order";

// A replay comes after someone has noticed. Another event with the same time is produced within that time's precision.
const SAME_EVENT_MS = 1000;
const USUAL_SEARCH = 50_000;
const WIDEST_SEARCH = 1_000_000;
/** So many event times that were all moved are the writer's doing, and no chance. */
const HABIT_TIMES = 20;
/** An older time is a default, or was read in the wrong unit. */
const OLDEST_EVENT_MS = Date.parse("1980-01-01");
const MOST_WITNESSES = 20;

interface Compared extends Stored {
  /** The values of each record that were compared, which leave out the id's. */
  values: Map<TopicRecord, Values>;
  /** The columns that no row has as its record does: a consumer may change a field and keep its name. */
  changed: string[];
  columns: number;
}

async function compare(collection: TableCollection, records: TopicRecord[]): Promise<Compared> {
  const { scope, facts } = collection;
  const read = await readAgain(collection, records, ({ row }) => valuesOf(row, valueOf(facts.table)?.columns ?? {}));
  const values = valueOf(read) ?? new Map<TopicRecord, Values>();
  for (const own of values.values()) for (const { column } of scope.identity ?? []) own.delete(column);
  const stored = await findStored(collection, records, (record) => values.get(record));
  const [columns, copied] = [new Set<string>(), new Set<string>()];
  for (const [record, own] of values) {
    const rows = stored.differences(record);
    for (const name of own.keys()) {
      columns.add(name);
      if (rows.some((differing) => !differing.includes(name))) copied.add(name);
    }
  }
  return {
    ...stored,
    values,
    changed: [...columns].filter((name) => !copied.has(name)),
    columns: columns.size,
    whole: read.ok && stored.whole,
    evidence: [...read.evidence, ...stored.evidence],
  };
}

interface Makers {
  byId: Map<string | null, TopicRecord[]>;
  /** Every record from this time on was searched. */
  sinceMs: number;
}

/** Among the newest records and the last before the window, those with these ids whose values a row has. Null if a read failed. */
async function makersOf(
  collection: TableCollection,
  records: TopicRecord[],
  most: { earlier: number; later?: number },
): Promise<Makers | null> {
  if (records.length === 0) return { byId: new Map(), sinceMs: Infinity };
  const [ids, identify] = [new Set(records.map(({ id }) => id)), ordinaryIdentifier(collection)];
  const partitions = valueOf(collection.facts.bounds)?.partitions ?? [];
  const from = new Map(partitions.map(({ partition, windowStart }) => [partition, windowStart]));
  const firstMs = new Map<number, number>();
  const search: Search = {
    keeps: ({ id }) => ids.has(id),
    mayKeep: (record) => {
      const { partition, offset, timestampMs } = record;
      if (!firstMs.has(partition) && offset < (from.get(partition) ?? 0n)) firstMs.set(partition, timestampMs);
      const own = identify(record, true);
      return !own || ids.has(own.id);
    },
  };
  const later = await readNewest(collection, "Later records of the ids", from, search, most.later);
  const before = spansBeforeWindow(collection.facts, most.earlier);
  const read = await readRecords(collection, "Earlier records of the ids", before, later.read, search);
  const { isStored, whole, evidence } = await compare(collection, allRecords(read));
  if (!whole || valueOf(read)?.shortfall !== null) return null;
  collection.recorder.forget(observed(null, [...read.evidence, ...evidence]));
  const reached = partitions.map(({ partition, windowStart }) =>
    (before.get(partition)?.[0]?.start ?? windowStart) === 0n ? 0 : (firstMs.get(partition) ?? collection.scope.fromMs),
  );
  return {
    byId: groupBy(allRecords(read).filter(isStored), ({ id }) => id),
    sinceMs: later.whole ? (greatest(reached) ?? 0) : Infinity,
  };
}

/**
 * For each record whose row has another time, the earliest at which another record could have made that row. None is given
 * where the writer is seen to move times: many of them alike, or all.
 */
function otherEventsOf(entries: Entry[], { byId }: RowsFound, nowMs: number): Map<TopicRecord, number> {
  const isMoved = ({ decision }: Entry): boolean => decision.misplacement?.kind === "time";
  const moved = entries.filter(isMoved).flatMap(({ record }) =>
    (byId.get(record?.id ?? "") ?? []).flatMap(({ eventMs: rowMs }) => {
      if (!record || record.eventMs === null || rowMs === null) return [];
      const second = Math.floor(record.eventMs / 1000);
      return [{ record, second, rowMs, shift: Math.floor(rowMs / 1000) - second }];
    }),
  );
  const isHabit = (own: typeof moved): boolean => distinct(own.map(({ second }) => second)).length >= HABIT_TIMES;
  const isAnyInPlace = entries.some((entry) => isInTable(bucketOf(entry.decision)) && !isMoved(entry));
  if (!isAnyInPlace && isHabit(moved)) return new Map();
  return new Map(
    [...groupBy(moved, ({ shift }) => shift).values()]
      .flatMap((alike) => (isHabit(alike) ? [] : alike))
      .filter(({ rowMs }) => rowMs > OLDEST_EVENT_MS && rowMs < nowMs + NEIGHBOURHOOD_MS)
      .sort((a, b) => b.rowMs - a.rowMs)
      .map(({ record, rowMs }) => [record, rowMs]),
  );
}

/**
 * An id and a time do not say whose a row is: another record may have had them, in this topic or in one that shares the
 * table. The values decide, wherever the logs do not confirm a record, or its id has rows to spare.
 */
export async function findOwners(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { scope, facts, recorder } = collection;
  const [{ rows }, table] = [facts, valueOf(facts.table)];
  if (!rows.ok || !table || table.collapses || table.fedByView) return rows;
  const sharing = groupBy(allRecords(facts.records), ({ id }) => id);
  const spareRows = ({ id }: TopicRecord): number =>
    sumOf(rows.value.byId.get(id ?? "") ?? [], ({ count }) => count) - (sharing.get(id)?.length ?? 0);
  const placement = Placement.of(scope, table);
  const removals = new RemovalFinder(facts, placement);
  // A written record has a row, so one with another time is its own, unless that may have been deleted.
  const mayLackRow = (record: TopicRecord, { logged, misplacement }: Decision): boolean =>
    !logged ||
    (misplacement?.kind === "time" && removals.after(earliestAppendMs(record, scope), record.eventMs) !== null);
  const open = new Map<TopicRecord, Decision>();
  // Written records show which columns the writer copies as they are.
  const witnesses: TopicRecord[] = [];
  const { entries } = classify(scope, facts);
  for (const { record, decision } of entries) {
    if (!record || decision.method !== "identity" || !isInTable(bucketOf(decision)) || decision.rewritten) continue;
    if (mayLackRow(record, decision) || spareRows(record) > 0) open.set(record, decision);
    else if (witnesses.length < MOST_WITNESSES) witnesses.push(record);
  }
  if (open.size === 0) return rows;

  const ids = distinct([...open.keys()].map(({ id }) => id));
  const { differences, values, changed, columns, whole, evidence } = await compare(
    collection,
    distinct([...ids.flatMap((id) => sharing.get(id) ?? []), ...witnesses]),
  );
  const isTimed = (record: TopicRecord): boolean =>
    placement !== null && record.eventMs !== null && !open.get(record)?.misplacement;
  // With no time to speak for them, rows in which most columns would have to be changed are simply others'.
  const excused = (record: TopicRecord): string[] =>
    2 * changed.length < columns || (isTimed(record) && open.get(record)?.coverageGap) ? changed : [];
  const misses = (record: TopicRecord): number[] =>
    differences(record).map(
      (names) => names.filter((name) => !excused(record).includes(name)).length / (values.get(record)?.size ?? 0) || 0,
    );
  const isOdd = (record: TopicRecord): boolean => misses(record).length > 0 && !misses(record).includes(0);
  const doubtful = [...open].filter(
    ([record, decision]) => mayLackRow(record, decision) && (isOdd(record) || decision.misplacement?.kind === "time"),
  );
  const otherEvents = otherEventsOf(entries, rows.value, facts.nowMs);
  const widest = Math.min(WIDEST_SEARCH, scope.limits.maxScannedRecords);
  const makers = await makersOf(
    collection,
    doubtful.map(([record]) => record),
    doubtful.some(([record]) => otherEvents.has(record) && !isOdd(record))
      ? { earlier: widest, later: widest }
      : { earlier: doubtful.some(([, { misplacement }]) => misplacement?.kind === "time") ? USUAL_SEARCH : 0 },
  );

  const isAnothers = ([record, { coverageGap, misplacement }]: [TopicRecord, Decision]): boolean => {
    // No record is produced before its event, so a search that reaches back to the row's time has met its maker.
    if (!makers || (otherEvents.get(record) ?? Infinity) < makers.sinceMs) return true;
    const others = (makers.byId.get(record.id) ?? []).filter(({ digest }) => digest !== record.digest);
    if (misplacement?.kind === "time") return isOdd(record) || others.some(({ eventMs }) => eventMs !== record.eventMs);
    if (!isTimed(record)) return true;
    const isLater = ({ timestampMs }: TopicRecord): boolean => timestampMs > record.timestampMs + SAME_EVENT_MS;
    // Only a record that is seen to need mending is taken to have been mended. Another may just have been updated.
    if (record.misfit && others.some(isLater)) return false;
    // A few values can have been changed on the way, but not in a record that no insert wrote.
    return others.length > 0 || !coverageGap || misses(record).every((share) => share > 0.5);
  };
  const anothers = whole ? doubtful.filter(isAnothers).map(([record]) => record) : [...open.keys()];
  const strangers = new Map(
    ids.map((id) => {
      const claims = (sharing.get(id) ?? []).map(misses);
      const unclaimed = (claims[0] ?? []).filter((_, row) => claims.every((own) => own[row] !== 0));
      // Where no row is like any record, they were all mended alike, and none is more a stranger than another.
      return [id ?? "", unclaimed.length === claims[0]?.length ? Math.max(0, unclaimed.length - 1) : unclaimed.length];
    }),
  );
  const inTrouble =
    anothers.length > 0 || [...open.keys()].some((record) => spareRows(record) > (strangers.get(record.id ?? "") ?? 0));
  if (!inTrouble) recorder.forget(observed(null, evidence));
  const unlike = new Set([...(rows.value.unlike ?? []), ...anothers]);
  return observed({ ...rows.value, unlike, strangers }, [...(inTrouble ? evidence : []), ...rows.evidence]);
}
