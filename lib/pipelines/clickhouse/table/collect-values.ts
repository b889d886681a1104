import { comparableText } from "@/lib/kafka/identity/row-values";
import { allRecords, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { isReplacing } from "@/lib/model/facts/table";
import { distinct, groupBy, sumOf } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { maxOffset } from "@/lib/model/span";
import { classify } from "../classify/window";
import { inQuerySizedBatches, LAST_BLOCK, readValues } from "../client/lookup";
import type { TableCollection } from "../client/session";
import { lookupSubject } from "./collect-rows";
import { Placement } from "./placement";
import { reachOfFound } from "./search-order";

export type Values = Map<string, string>;

export interface Stored {
  /** For each distinct row of the record's id, the columns in which it differs from the record. */
  differences: (record: TopicRecord) => string[][];
  isStored: (record: TopicRecord) => boolean;
  /** The same, of the rows that a Replacing table will keep once it has merged. */
  isKept: (record: TopicRecord) => boolean;
  /** The table has a row of its id with a higher version than the record's own. */
  isOutranked: (record: TopicRecord) => boolean;
  /** False where some rows could not be read. */
  whole: boolean;
  evidence: string[];
}

/** Reads the rows of the records' ids, to hold them against the records' values. */
export async function findStored(
  collection: TableCollection,
  records: TopicRecord[],
  valuesOf: (record: TopicRecord) => Values | null | undefined,
): Promise<Stored> {
  const { facts } = collection;
  const [subject, table] = [valueOf(lookupSubject(collection)), valueOf(facts.table)];
  const columns = distinct(records.flatMap((record) => [...(valuesOf(record)?.keys() ?? [])]));
  if (!subject || !table || columns.length === 0)
    return {
      differences: () => [],
      isStored: () => false,
      isKept: () => false,
      isOutranked: () => false,
      whole: true,
      evidence: [],
    };
  const reach = reachOfFound(collection, records);
  const ranking = isReplacing(table) ? [table.versionColumn ?? [], LAST_BLOCK].flat() : [];
  const stored = new Map<string, Map<string, string>[]>();
  const evidence: string[] = [];
  let whole = true;
  for (const ids of inQuerySizedBatches(distinct(records.map(({ id }) => id ?? "")))) {
    const found = await readValues(
      subject,
      { title: "Rows of unwritten records' ids", ids, ...reach },
      distinct([...columns, ...ranking]),
      table.columns,
    );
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
      [...(valuesOf(record) ?? [])].filter((field) => differs(row, field)).map(([name]) => name),
    );
  const rankOf = (row: Values, column: string): bigint => {
    const text = comparableText(row.get(column) ?? "", table.columns[column] ?? "UInt64", table.serverZone);
    return BigInt(text?.replaceAll("-", "") ?? 0);
  };
  const keptRows = ({ id }: TopicRecord): Values[] =>
    ranking.reduce(
      (rows, column) => {
        const highest = rows.reduce((most, row) => maxOffset(most, rankOf(row, column)), 0n);
        return rows.filter((row) => rankOf(row, column) === highest);
      },
      stored.get(id ?? "") ?? [],
    );
  return {
    differences,
    isKept: (record) =>
      keptRows(record).some((row) => ![...(valuesOf(record) ?? [])].some((field) => differs(row, field))),
    isOutranked: (record) => {
      const { versionColumn: column = "" } = table;
      const own = valuesOf(record)?.get(column);
      return !!own && keptRows(record).some((row) => rankOf(row, column) > BigInt(own.replaceAll("-", "")));
    },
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
  const versioned = isReplacing(table.value);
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
  const { isStored, isKept, isOutranked, evidence } = await findStored(collection, candidates, ({ values }) => values);
  // An id's last record may have the values of a row that has yet to be merged away.
  const inOrder = allRecords(facts.records).toSorted((a, b) => a.timestampMs - b.timestampMs);
  const lastOf = new Map(inOrder.map((record) => [record.id, record]));
  const isShown = (record: TopicRecord): boolean =>
    lastOf.get(record.id) === record ? isKept(record) : isStored(record);
  const unlike = new Set(
    candidates.filter((record) => record.version?.telling === false || (record.values?.size && !isShown(record))),
  );
  const alike = new Set(
    candidates.filter((record) => record.version?.telling && isStored(record) && record.values?.size),
  );
  const versions = new Set(candidates.filter(({ id }) => openIds.has(id)));
  const outdone = new Set([...unlike].filter((record) => versions.has(record) && isOutranked(record)));
  return observed({ ...rows.value, unlike, alike, versions, outdone }, [...evidence, ...rows.evidence]);
}
