import { positionIn } from "@/lib/core/consumer-position";
import type { Facts } from "@/lib/model/facts";
import { placeOf, type TopicRecord } from "@/lib/model/facts/records";
import { isReplacing } from "@/lib/model/facts/table";
import { groupBy } from "@/lib/model/grouping";
import { valueOf } from "@/lib/model/observed";
import type { Collection } from "../collection";
import { valuesOf } from "../identity/row-values";
import { readAgain } from "./collect-records";

// A successor has a missing record's id and other bytes, and makes it unsafe to send that record again.

// An id that repeats all the time would pair each of its records with every other.
const MOST_SUCCESSORS = 8;

type Successors = Map<TopicRecord, TopicRecord[]>;

const keepsOneVersion = ({ table }: Facts): boolean => table.ok && isReplacing(table.value);

export function mayHaveSuccessor({ id }: TopicRecord, facts: Facts): boolean {
  if (id === null) return false;
  return valueOf(facts.table)?.collapses ? keepsOneVersion(facts) : !!valueOf(facts.rows)?.byId.get(id)?.length;
}

/** Pairs each record with the newest of `later` that come after it and have its key. */
function paired(records: TopicRecord[], later: TopicRecord[], keyOf: (record: TopicRecord) => unknown[]): Successors {
  const textOf = (record: TopicRecord): string => JSON.stringify([record.partition, record.id, keyOf(record)]);
  const alike = groupBy(later, textOf);
  return new Map(
    records.map((record) => [
      record,
      (alike.get(textOf(record)) ?? []).slice(-MOST_SUCCESSORS).filter(({ offset }) => offset > record.offset),
    ]),
  );
}

/** Updates that are still to be written. A replay would come after them, and undo them. */
function pendingUpdates({ scope, facts }: Collection, records: TopicRecord[], later: TopicRecord[]): Successors {
  const sortsByTime = valueOf(facts.table)?.sortingKey?.includes(scope.eventTime?.column ?? "");
  const pending = later.filter(
    ({ partition, offset, tombstone, filtered }) =>
      !tombstone && !filtered && offset >= (positionIn(partition, facts) ?? 0n),
  );
  return paired(records, pending, ({ eventMs }) => (sortsByTime ? [eventMs] : []));
}

/** The same values under another time: a replay whose time was mended. Where no value can be read, any may be one. */
async function retimedCopies(
  collection: Collection,
  records: TopicRecord[],
  later: TopicRecord[],
): Promise<Successors> {
  const columns = valueOf(collection.facts.table)?.columns ?? {};
  // Times are not among these.
  const read = await readAgain(collection, [...records, ...later], ({ row }) => [...valuesOf(row, columns)]);
  const values = new Map([...(valueOf(read) ?? [])].map(([place, own]) => [placeOf(place), own]));
  const pairs = [...groupBy(records, ({ misfit }) => misfit?.column)].flatMap(([mended, own]) => [
    ...paired(own, later, (record) => (values.get(placeOf(record)) ?? []).filter(([name]) => name !== mended).sort()),
  ]);
  return new Map(pairs.map(([record, own]) => [record, own.filter(({ eventMs }) => eventMs !== record.eventMs)]));
}

/** `records` are those that `mayHaveSuccessor`, and `found` what the topic holds further on. */
export async function findSuccessors(
  collection: Collection,
  records: TopicRecord[],
  found: TopicRecord[],
): Promise<Successors> {
  const ids = new Set(records.map(({ id }) => id));
  const later = found.filter(({ id }) => ids.has(id));
  if (later.length === 0) return new Map();
  return keepsOneVersion(collection.facts)
    ? pendingUpdates(collection, records, later)
    : retimedCopies(collection, records, later);
}
