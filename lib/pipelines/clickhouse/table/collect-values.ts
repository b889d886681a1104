import { comparableText } from "@/lib/kafka/identity/row-values";
import type { Facts } from "@/lib/model/facts";
import { allRecords, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { classify } from "../classify/window";
import { inQuerySizedBatches, readValues } from "../client/lookup";
import type { TableCollection } from "../collection";
import { lookupSubject } from "./collect-rows";
import { Placement } from "./placement";

/** Such a table keeps one version of each id, with its values as they were written. */
const keepsVersions = ({ table }: Facts): boolean => /Replacing/.test(valueOf(table)?.engine ?? "");

export type Values = Map<string, string>;

export interface Stored {
  /** For each distinct row of the record's id, the columns in which it differs from the record. */
  differences: (record: TopicRecord) => string[][];
  isStored: (record: TopicRecord) => boolean;
  /** False where some rows could not be read. */
  whole: boolean;
  evidence: string[];
}

/** Reads the rows of the records' ids, to hold them against the records' values. */
export async function findStored(
  collection: TableCollection,
  records: TopicRecord[],
  valuesOf: (record: TopicRecord) => Values,
): Promise<Stored> {
  const { facts, clickhouse } = collection;
  const [subject, table] = [valueOf(lookupSubject(collection)), valueOf(facts.table)];
  const columns = distinct(records.flatMap((record) => [...valuesOf(record).keys()]));
  if (!subject || !table || columns.length === 0)
    return { differences: () => [], isStored: () => false, whole: true, evidence: [] };
  const rows = records.flatMap(({ id }) => valueOf(facts.rows)?.byId.get(id ?? "") ?? []);
  const partitionIds = distinct(rows.map((row) => row.partitionId));
  const stored = new Map<string, Map<string, string>[]>();
  const evidence: string[] = [];
  let whole = true;
  for (const ids of inQuerySizedBatches(distinct(records.map(({ id }) => id ?? "")))) {
    const found = await readValues(clickhouse, subject, ids, partitionIds, columns);
    evidence.push(...found.evidence);
    whole &&= found.ok;
    // Each replica gives its own copy of a row.
    for (const [id, own] of valueOf(found) ?? [])
      stored.set(id, [...new Map(own.map((row) => [JSON.stringify([...row]), row])).values()]);
  }
  const differs = (row: Values, [name, text]: [string, string]): boolean => {
    const held = row.get(name) ?? "";
    return text === "" ? held !== "" : comparableText(held, table.columns[name] ?? "", table.serverZone) !== text;
  };
  const differences = (record: TopicRecord): string[][] =>
    (stored.get(record.id ?? "") ?? []).map((row) =>
      [...valuesOf(record)].filter((field) => differs(row, field)).map(([name]) => name),
    );
  return {
    differences,
    isStored: (record) => differences(record).some((names) => names.length === 0),
    whole,
    evidence,
  };
}

/** A version column that the writer fills in can rank an earlier change above the last, which is then folded away. */
export async function findOutranked(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { facts, recorder } = collection;
  const { rows } = facts;
  if (!rows.ok) return rows;
  const changes = allRecords(facts.records).filter(({ id, state, aborted }) => id !== null && state && !aborted);
  const folded = [...groupBy(changes, ({ id }) => id ?? "")].flatMap(([id, same]) => {
    const held = sumOf(rows.value.byId.get(id) ?? [], ({ count }) => count);
    return held > 0 && held < same.length ? [same.toSorted((a, b) => a.timestampMs - b.timestampMs)] : [];
  });
  if (folded.length === 0) return rows;
  const valuesOf = ({ state }: TopicRecord) => new Map(JSON.parse(state?.values ?? "[]") as [string, string][]);
  const { isStored, whole, evidence } = await findStored(collection, folded.flat(), valuesOf);
  const outranked = new Set(
    folded.flatMap((same) => {
      const last = same.at(-1);
      return last && !last.state?.deletes && !isStored(last) && (!whole || same.some(isStored)) ? [last] : [];
    }),
  );
  // The rows of records that are in no trouble are not for a run to keep.
  if (outranked.size === 0) recorder.forget(observed(null, evidence));
  return observed({ ...rows.value, outranked }, [...(outranked.size > 0 ? evidence : []), ...rows.evidence]);
}

/**
 * The logs say that these records were not written, and yet their ids have rows. That is a replay, or else the id is
 * not unique and the row is an older record's. Where no event time tells the two apart, the other columns have to.
 * They also have to say which version a table has kept, where the logs confirm none.
 */
export async function compareValues(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { scope, facts } = collection;
  const { rows, table } = facts;
  if (!rows.ok || !table.ok) return rows;
  const timed = Placement.of(scope, table.value) !== null;
  // The versions of a row can share their event time.
  const isUntimed = ({ eventMs, version }: TopicRecord): boolean =>
    !timed || eventMs === null || version !== undefined || table.value.collapses;
  const hasRow = ({ id, values }: TopicRecord): boolean =>
    values !== null && (rows.value.byId.get(id ?? "")?.length ?? 0) > 0;
  const withRows = allRecords(facts.records).filter(hasRow);
  const versioned = keepsVersions(facts);
  if (!withRows.some(isUntimed)) return rows;

  const notLogged = classify(scope, facts).entries.filter(
    ({ record, decision }) => record && hasRow(record) && !decision.logged,
  );
  const openIds = new Set(
    notLogged.flatMap(({ record, decision }) => (versioned && decision.coverageGap ? [record?.id] : [])),
  );
  const candidates = distinct([
    ...notLogged.flatMap(({ record, decision }) =>
      record && (!decision.coverageGap || record.version) && isUntimed(record) ? [record] : [],
    ),
    ...withRows.filter(({ id }) => openIds.has(id)),
  ]);
  // Where the values could not be read, the row is not shown to be the record's either.
  const { isStored, evidence } = await findStored(
    collection,
    candidates,
    ({ values }) => values ?? new Map<string, string>(),
  );
  const unlike = new Set(
    candidates.filter((record) => record.version?.telling === false || (record.values?.size && !isStored(record))),
  );
  const alike = new Set(
    candidates.filter((record) => record.version?.telling && isStored(record) && record.values?.size),
  );
  const versions = new Set(candidates.filter(({ id }) => openIds.has(id)));
  return observed({ ...rows.value, unlike, alike, versions }, [...evidence, ...rows.evidence]);
}
