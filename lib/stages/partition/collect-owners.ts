import { Placement } from "@/lib/diagnosis/placement";
import { bucketOf } from "@/lib/diagnosis/ruling";
import { tally } from "@/lib/diagnosis/tally";
import { valuesOf } from "@/lib/identity/row-values";
import { isInTable } from "@/lib/model/accounting";
import { allRecords, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import type { TableCollection } from "../collection";
import { readAgain } from "../kafka/read-again";
import { findStored, type Stored, type Values } from "./collect-values";

/** A consumer may change a field and keep its name. Where most would have to be changed, the rows are simply others'. */
function changedColumns(records: Map<TopicRecord, Values>, { differences }: Stored, idColumns: string[]): string[] {
  const columns = distinct([...records.values()].flatMap((values) => [...values.keys()])).filter(
    (name) => !idColumns.includes(name),
  );
  const copied = new Set<string>();
  for (const [record, values] of records) {
    for (const differing of differences(record))
      for (const name of values.keys()) if (!differing.includes(name)) copied.add(name);
  }
  const changed = columns.filter((name) => !copied.has(name));
  return 2 * changed.length < columns.length ? changed : [];
}

/**
 * An id alone does not say whose a row is: an older record may have had it, or one of another topic. The values decide,
 * where an id has rows to spare, and where neither the logs nor an event time speak for the row.
 */
export async function findOwners(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { scope, facts, recorder } = collection;
  const [{ rows }, table] = [facts, valueOf(facts.table)];
  if (!rows.ok || !table || table.collapses || table.fedByView) return rows;
  const sharing = groupBy(allRecords(facts.records), ({ id }) => id);
  const spareRows = ({ id }: TopicRecord): number =>
    sumOf(rows.value.byId.get(id ?? "") ?? [], ({ count }) => count) - (sharing.get(id)?.length ?? 0);
  const timed = Placement.of(scope, table) !== null;
  const isUntimed = ({ eventMs }: TopicRecord): boolean => !timed || eventMs === null;
  const open = tally(scope, facts).entries.flatMap(
    ({ record, ruling: { fate, method, rewritten, blind, misplacement } }) => {
      if (!record || method !== "identity" || !isInTable(bucketOf({ fate })) || rewritten) return [];
      return spareRows(record) > 0 || (blind && (isUntimed(record) || misplacement?.kind === "time")) ? [record] : [];
    },
  );
  if (open.length === 0) return rows;

  const everyClaim = distinct(open.flatMap(({ id }) => sharing.get(id) ?? []));
  const read = await readAgain(collection, everyClaim, ({ row }) => valuesOf(row, table.columns));
  const values = valueOf(read) ?? new Map<TopicRecord, Values>();
  const stored = await findStored(collection, everyClaim, (record) => values.get(record) ?? new Map<string, string>());
  const changed = changedColumns(values, stored, scope.identity?.map(({ column }) => column) ?? []);
  const fits = (record: TopicRecord): boolean[] =>
    stored.differences(record).map((differing) => differing.every((name) => changed.includes(name)));
  const [unlike, strangers] = [new Set(rows.value.unlike), new Map<string, number>()];
  for (const [id, own] of groupBy(open, ({ id: text }) => text ?? "")) {
    const claims = (sharing.get(id) ?? []).map(fits);
    strangers.set(id, (claims[0] ?? []).filter((_, row) => !claims.some((fit) => fit[row])).length);
    for (const record of own) {
      const seen = read.ok && stored.whole;
      if (!seen || (fits(record).length > 0 && !fits(record).includes(true))) unlike.add(record);
    }
  }
  const inTrouble =
    unlike.size > (rows.value.unlike?.size ?? 0) ||
    open.some((record) => spareRows(record) > (strangers.get(record.id ?? "") ?? 0));
  if (!inTrouble) recorder.forget(observed(null, stored.evidence));
  return observed({ ...rows.value, unlike, strangers }, [
    ...(inTrouble ? [...read.evidence, ...stored.evidence] : []),
    ...rows.evidence,
  ]);
}
