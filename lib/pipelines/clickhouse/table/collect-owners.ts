import { bucketOf, type Decision } from "@/lib/core/classification";
import { valuesOf } from "@/lib/kafka/identity/row-values";
import { readAgain, readNewest } from "@/lib/kafka/topic/collect-records";
import { isInTable } from "@/lib/model/accounting";
import { allRecords, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { classify } from "../classify/window";
import type { TableCollection } from "../client/session";
import { isMoved, mayBeOtherEvents } from "./collect-other-events";
import { findStored, type Stored, type Values } from "./collect-values";
import { Placement } from "./placement";
import { earliestAppendMs, RemovalFinder } from "./removal-finder";

// A replay comes after someone has noticed. Another event with the same time is produced within that time's precision.
const SAME_EVENT_MS = 1000;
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

/** The newest records with these ids that have their values in a row. Null if a read failed. */
async function makersOf(
  collection: TableCollection,
  records: TopicRecord[],
): Promise<Map<string | null, TopicRecord[]> | null> {
  if (records.length === 0) return new Map();
  const ids = new Set(records.map(({ id }) => id));
  const from = new Map(
    (valueOf(collection.facts.bounds)?.partitions ?? []).map(({ partition, windowStart }) => [partition, windowStart]),
  );
  const { read } = await readNewest(collection, "Later records of the ids", from, { keeps: ({ id }) => ids.has(id) });
  const { isStored, whole, evidence } = await compare(collection, allRecords(read));
  if (!whole || valueOf(read)?.shortfall !== null) return null;
  collection.recorder.forget(observed(null, [...read.evidence, ...evidence]));
  return groupBy(allRecords(read).filter(isStored), ({ id }) => id);
}

/**
 * An id and a time do not say whose a row is: another record may have had them, in this topic or in one that shares the
 * table. The values decide, wherever the logs do not confirm a record, or its id has rows to spare. A slice's misplaced
 * records are all held, so the topic is searched for them once, at the end.
 */
export async function findOwners(collection: TableCollection, isSlice = false): Promise<Observed<RowsFound>> {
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
  for (const { record, decision } of classify(scope, facts).entries) {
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
  const doubtful = [...open].filter(([record, decision]) => mayLackRow(record, decision));
  const odd = doubtful.filter(([record]) => isOdd(record));
  const makers = await makersOf(collection, odd.map(([record]) => record).filter(isTimed));
  const moved = doubtful.flatMap(([record, decision]) => (isMoved({ decision }) && !isOdd(record) ? record : []));
  const ofOtherEvents = whole && !isSlice ? await mayBeOtherEvents(collection, moved, columns > 0) : [];

  const isAnothers = ([record, { coverageGap }]: [TopicRecord, Decision]): boolean => {
    if (!makers || !isTimed(record)) return true;
    const others = (makers.get(record.id) ?? []).filter(({ digest }) => digest !== record.digest);
    const isLater = ({ timestampMs }: TopicRecord): boolean => timestampMs > record.timestampMs + SAME_EVENT_MS;
    // Only a record that is seen to need mending is taken to have been mended. Another may just have been updated.
    if (record.misfit && others.some(isLater)) return false;
    // A few values can have been changed on the way, but not in a record that no insert wrote.
    return others.length > 0 || !coverageGap || misses(record).every((share) => share > 0.5);
  };
  const anothers = whole ? [...odd.filter(isAnothers).map(([record]) => record), ...ofOtherEvents] : [...open.keys()];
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
