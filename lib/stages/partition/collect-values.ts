import { Placement } from "@/lib/diagnosis/placement";
import { tally } from "@/lib/diagnosis/tally";
import { comparableText } from "@/lib/identity/row-values";
import { allRecords, type RowsFound, type TopicRecord } from "@/lib/model/facts/records";
import { distinct } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { inQuerySizedLots, readValues } from "@/lib/sources/clickhouse/lookup";
import type { TableCollection } from "../collection";
import { lookupSubject } from "./collect-rows";

/**
 * The logs say that these records were not written, and yet their ids have rows. That is a replay, or else the id is
 * not unique and the row is an older record's. Where no event time tells the two apart, the other columns have to.
 */
export async function compareValues(collection: TableCollection): Promise<Observed<RowsFound>> {
  const { scope, facts, clickhouse } = collection;
  const { rows, table } = facts;
  const subject = lookupSubject(collection);
  if (!rows.ok || !table.ok || !subject.ok) return rows;
  const timed = Placement.of(scope, table.value) !== null;
  const hasRow = ({ id, values, eventMs }: TopicRecord): boolean =>
    values !== null && !(timed && eventMs !== null) && (rows.value.byId.get(id ?? "")?.length ?? 0) > 0;
  if (!allRecords(facts.records).some(hasRow)) return rows;

  const claimants = tally(scope, facts).entries.flatMap(({ record, ruling }) =>
    record && hasRow(record) && !ruling.vouched && !ruling.blind ? [record] : [],
  );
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

  const isRowOf = ({ values }: TopicRecord, row: Map<string, string>): boolean =>
    [...(values ?? [])].every(
      ([name, text]) => comparableText(row.get(name) ?? "", table.value.columns[name] ?? "") === text,
    );
  // Where the values could not be read, the row is not shown to be the record's either.
  const unlike = claimants.filter(
    (record) => record.values?.size && !stored.get(record.id ?? "")?.some((row) => isRowOf(record, row)),
  );
  return observed({ ...rows.value, unlike: new Set(unlike) }, [...evidence, ...rows.evidence]);
}
