import { Placement } from "@/lib/diagnosis/placement";
import { tally } from "@/lib/diagnosis/tally";
import { comparableText } from "@/lib/identity/row-values";
import type { Facts } from "@/lib/model/facts";
import { allRecords, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { distinct } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { inQuerySizedLots, readValues } from "@/lib/sources/clickhouse/lookup";
import type { TableCollection } from "../collection";
import { lookupSubject } from "./collect-rows";

/** Such a table keeps one version of each id, with its values as they were written. */
const keepsVersions = ({ table }: Facts): boolean => /Replacing/.test(valueOf(table)?.engine ?? "");

/**
 * The logs say that these records were not written, and yet their ids have rows. That is a replay, or else the id is
 * not unique and the row is an older record's. Where no event time tells the two apart, the other columns have to.
 * They also have to say which version a table has kept, where the logs vouch for none.
 */
export async function compareValues(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { scope, facts, clickhouse } = collection;
  const { rows, table } = facts;
  const subject = lookupSubject(collection);
  if (!rows.ok || !table.ok || !subject.ok) return rows;
  const timed = Placement.of(scope, table.value) !== null;
  // The versions of a row can share their event time.
  const isUntimed = ({ eventMs, version }: TopicRecord): boolean => !timed || eventMs === null || version !== undefined;
  const hasRow = ({ id, values }: TopicRecord): boolean =>
    values !== null && (rows.value.byId.get(id ?? "")?.length ?? 0) > 0;
  const withRows = allRecords(facts.records).filter(hasRow);
  const versioned = keepsVersions(facts);
  if (!withRows.some((record) => versioned || isUntimed(record))) return rows;

  const unvouched = tally(scope, facts).entries.filter(
    ({ record, ruling }) => record && hasRow(record) && !ruling.vouched,
  );
  const openIds = new Set(unvouched.flatMap(({ record, ruling }) => (versioned && ruling.blind ? [record?.id] : [])));
  const claimants = distinct([
    ...unvouched.flatMap(({ record, ruling }) =>
      record && (!ruling.blind || record.version) && isUntimed(record) ? [record] : [],
    ),
    ...withRows.filter(({ id }) => openIds.has(id)),
  ]);
  const columns = distinct(claimants.flatMap(({ values }) => [...(values?.keys() ?? [])]));
  const partitionIds = distinct(
    claimants.flatMap(({ id }) => rows.value.byId.get(id ?? "") ?? []).map((row) => row.partitionId),
  );
  const stored = new Map<string, Map<string, string>[]>();
  const evidence: string[] = [];
  for (const ids of columns.length > 0 ? inQuerySizedLots(distinct(claimants.map(({ id }) => id ?? ""))) : []) {
    const found = await readValues(clickhouse, subject.value, ids, partitionIds, columns);
    evidence.push(...found.evidence);
    for (const [id, own] of valueOf(found) ?? []) stored.set(id, own);
  }

  const { columns: types, serverZone } = table.value;
  const isRowOf = ({ values }: TopicRecord, row: Map<string, string>): boolean =>
    [...(values ?? [])].every(([name, text]) => {
      const held = row.get(name) ?? "";
      return text === "" ? held === "" : comparableText(held, types[name] ?? "", serverZone) === text;
    });
  // Where the values could not be read, the row is not shown to be the record's either.
  const isStored = (record: TopicRecord): boolean =>
    stored.get(record.id ?? "")?.some((row) => isRowOf(record, row)) ?? false;
  const unlike = new Set(
    claimants.filter((record) => record.version?.telling === false || (record.values?.size && !isStored(record))),
  );
  const alike = new Set(
    claimants.filter((record) => record.version?.telling && isStored(record) && record.values?.size),
  );
  const versions = new Set(claimants.filter(({ id }) => openIds.has(id)));
  return observed({ ...rows.value, unlike, alike, versions }, [...evidence, ...rows.evidence]);
}
