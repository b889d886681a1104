import { bucketOf } from "@/lib/core/classification";
import { maskedRowOf } from "@/lib/kafka/records/preview";
import { stateOf } from "@/lib/kafka/records/debezium";
import { parseJson } from "@/lib/kafka/records/json";
import { valueAt, type RecordReading } from "@/lib/kafka/records/reading";
import { fieldOf, isFields, jsonOf, textOf, type Fields, type Tree } from "@/lib/kafka/records/tree";
import { readAgain } from "@/lib/kafka/topic/collect-records";
import { isInTable } from "@/lib/model/accounting";
import { MASKED } from "@/lib/model/evidence";
import { allRecords, type Place, type TopicRecord } from "@/lib/model/facts/records";
import { isReplacing, type TableShape } from "@/lib/model/facts/table";
import type { Alteration, AlterationKind, ValuesCompared } from "@/lib/model/facts/values";
import { distinct, groupBy } from "@/lib/model/grouping";
import { observed, valueOf, type Observed } from "@/lib/model/observed";
import { clip } from "@/lib/wording/count";
import { classify } from "../classify/window";
import { inQuerySizedBatches, readCells, type LookupSubject } from "../client/lookup";
import type { TableCollection } from "../client/session";
import type { Sql } from "../client/sql";
import { lookupSubject } from "../table/collect-rows";
import { placesBeforeWindow } from "../table/read-plan";
import { ColumnTally, stoppedField, type Outline } from "./columns";
import { cellOf, differenceOf, isTypeDefault } from "./difference";

const MOST_COMPARED = 50_000;
const MOST_COLUMNS = 200;
// With the widest table, one answer stays well within its limit.
const MOST_CELLS_PER_QUERY = 200_000;
const MOST_EXAMPLES = 20;
const MOST_EXPLAINED = 10;
const LONGEST_FIELD = 600;

/** The row that a record is meant to make. A delete has placeholders for all but its key. */
function fieldsOf({ event, row, isUnwrapped }: RecordReading): Fields | null {
  const fields = event && !isUnwrapped ? stateOf(event) : row;
  const deletes = event?.operation === "delete" || textOf(fieldOf(fields, "__deleted")) === "true";
  return isFields(fields) && !deletes ? fields : null;
}

const shownOf = (value: Tree | undefined): string => textOf(value) ?? jsonOf(value ?? null);

interface Sighting extends Outline {
  timestampMs: number;
  record: TopicRecord | null;
}

/** Compares records with their rows a batch at a time, and keeps only what a verdict on each column needs. */
class Comparison {
  readonly tallies = new Map<string, ColumnTally<TopicRecord>>();
  readonly sightings: Sighting[] = [];
  /** Columns that have a value where the record has no field: the writer or a view fills them. */
  readonly filled = new Set<string>();
  readonly #outlines = new Map<string, ReadonlySet<string>>();

  constructor(
    private readonly collection: TableCollection,
    private readonly subject: LookupSubject,
    private readonly table: TableShape,
    readonly cells: Map<string, Sql>,
  ) {
    for (const column of cells.keys()) this.tallies.set(column, new ColumnTally(table.columns[column] ?? ""));
  }

  outlineOf(fields: Fields): Outline {
    const names = Object.keys(fields);
    const key = JSON.stringify(names);
    if (!this.#outlines.has(key)) this.#outlines.set(key, new Set(names));
    const labels = names.flatMap((name) =>
      /^\D{1,32}$/.test(textOf(fields[name]) ?? "") ? `${name}=${textOf(fields[name])}` : [],
    );
    return { fields: this.#outlines.get(key) ?? new Set(), labels };
  }

  rowsOf(title: string, records: TopicRecord[], cells = this.cells): ReturnType<typeof readCells> {
    const ids = records.map(({ id }) => id ?? "");
    const rows = ids.flatMap((id) => valueOf(this.collection.facts.rows)?.byId.get(id) ?? []);
    return readCells(this.subject, { title, ids, partitionIds: distinct(rows.map((row) => row.partitionId)) }, cells);
  }

  async add(records: TopicRecord[]): Promise<Observed<unknown>> {
    const stored = await this.rowsOf("Values", records);
    if (!stored.ok) return stored;
    // The rows of records that are in no trouble are not for a run to keep.
    this.collection.recorder.forget(stored);
    return readAgain(this.collection, records, (reading, record) => {
      const [fields, [row, ...others] = []] = [fieldsOf(reading), stored.value.get(record.id ?? "")];
      if (!fields || !row || others.length > 0) return;
      this.sightings.push({ ...this.outlineOf(fields), timestampMs: record.timestampMs, record });
      for (const [column, tally] of this.tallies) {
        const [sent, held] = [fieldOf(fields, column), row(column)];
        if (sent === undefined && !isTypeDefault(held)) this.filled.add(column);
        if (sent === undefined) continue;
        tally.add(record, differenceOf(sent, held, this.table.columns[column] ?? ""), textOf(sent) ?? "", held ?? "");
      }
    });
  }
}

type Fault = Pick<Alteration, "column" | "kind" | "sinceMs" | "successor"> & { records: TopicRecord[] };

/** A field may have gone before the window began, and only older records show that it is not an optional one. */
async function absentFields(
  collection: TableCollection,
  table: TableShape,
  comparison: Comparison,
): Promise<Observed<Fault[]>> {
  const { sightings, filled, cells } = comparison;
  const open = [...cells.keys()].filter(
    (column) => !filled.has(column) && !table.defaults?.[column] && sightings.some(({ fields }) => !fields.has(column)),
  );
  const before = await readAgain(
    collection,
    open.length > 0 ? placesBeforeWindow(collection.facts) : [],
    (reading, _, timestampMs): Sighting[] => {
      const fields = fieldsOf(reading);
      return fields ? [{ ...comparison.outlineOf(fields), timestampMs, record: null }] : [];
    },
  );
  if (!before.ok) return before;
  const all = [...[...before.value.values()].flat(), ...sightings].sort((a, b) => a.timestampMs - b.timestampMs);
  const faults = open.flatMap((column): Fault[] => {
    const stopped = stoppedField(column, all, table);
    const lacking = stopped ? all.filter(({ fields }) => !fields.has(column)) : [];
    const records = lacking.flatMap(({ record }) => record ?? []);
    return stopped ? [{ ...stopped, column, kind: "absent", sinceMs: lacking[0]?.timestampMs ?? 0, records }] : [];
  });
  return observed(faults, []);
}

/** The first few records of a fault with both their values, and the query that shows the rows'. */
async function explain(
  collection: TableCollection,
  comparison: Comparison,
  { column, records }: Fault,
): Promise<Pick<Alteration, "examples" | "evidence">> {
  const { mask } = collection.recorder;
  const few = records.slice(0, MOST_EXAMPLES);
  const cells = new Map([...comparison.cells].filter(([name]) => name === column));
  const stored = await comparison.rowsOf(`Altered ${column}`, few, cells);
  const read = await readAgain(collection, few, (reading, { partition, offset, id }): Alteration["examples"] => {
    const [value, row] = [fieldOf(fieldsOf(reading), column), valueOf(stored)?.get(id ?? "")?.[0]];
    const shown = mask && parseJson(Buffer.from(maskedRowOf(reading, mask) ?? ""));
    // Masking also takes a masked value out of the other fields that repeat it.
    const isOpen = [column, `after.${column}`].some((path) => shownOf(valueAt(shown, path)) === shownOf(value));
    const isMasked = mask !== null && (mask.covers(column) || shown === undefined || !isOpen);
    const show = (text: string): string =>
      isMasked ? MASKED : clip(collection.recorder.redactor.clean(text), LONGEST_FIELD);
    const sent = value === undefined ? null : show(shownOf(value));
    return row ? [{ partition, offset, sent, stored: show(row(column) ?? "NULL") }] : [];
  });
  const examples = [...(valueOf(read)?.values() ?? [])].flat();
  const rowOf = (example: Place & { sent: string | null; stored: string }) => [
    example.partition,
    example.offset,
    column,
    example.sent,
    example.stored,
  ];
  const paired = await collection.recorder.derive(
    `Altered ${column}, side by side`,
    `The field in Kafka, beside what "Altered ${column.replace(/\s/g, " ")}" read.`,
    ["partition", "offset", "field", "in the record", "in the row"],
    examples.map(rowOf),
  );
  return { examples: examples.slice(0, 3), evidence: [...paired, ...stored.evidence] };
}

function comparedCells({ scope }: TableCollection, { columns, defaults = {} }: TableShape): Map<string, Sql> {
  // The look-up has compared these, and an insert cannot set a column that is computed.
  const known = [...(scope.identity ?? []), scope.eventTime].map((part) => part?.column);
  const open = Object.entries(columns).filter(
    ([name]) => !known.includes(name) && [undefined, "DEFAULT"].includes(defaults[name]),
  );
  const cells = open.flatMap(([name, type]): [string, Sql][] => {
    const cell = cellOf(name, type);
    return cell ? [[name, cell]] : [];
  });
  return new Map(cells.slice(0, MOST_COLUMNS));
}

/** Holds the fields of the records that were found against the columns of the same names. */
export async function collectValues(collection: TableCollection): Promise<Observed<ValuesCompared>> {
  const { scope, facts } = collection;
  const [subject, table] = [valueOf(lookupSubject(collection)), valueOf(facts.table)];
  const none = observed<ValuesCompared>({ records: 0, converted: [], alterations: [], altered: new Set() }, []);
  // The other folding engines add rows up, so a row is no one record's.
  if (!subject || !table || (table.collapses && !isReplacing(table))) return none;
  const cells = comparedCells(collection, table);
  const sharing = groupBy(allRecords(facts.records), ({ id }) => id);
  const found = classify(scope, facts).entries.flatMap(({ record, decision }) =>
    record && decision.method === "identity" && isInTable(bucketOf(decision)) ? [record] : [],
  );
  // Of several records with one id, only a table that keeps the last says whose the row is.
  const owners = found.filter(({ id }) => table.collapses || sharing.get(id)?.length === 1);
  const step = Math.ceil(owners.length / MOST_COMPARED);
  const byId = new Map(owners.filter((_, index) => index % step === 0).map((record) => [record.id ?? "", record]));
  if (byId.size === 0 || cells.size === 0) return none;

  const comparison = new Comparison(collection, subject, table, cells);
  for (const ids of inQuerySizedBatches(byId.keys(), Math.floor(MOST_CELLS_PER_QUERY / cells.size))) {
    const added = await comparison.add(ids.flatMap((id) => byId.get(id) ?? []));
    if (!added.ok) return added;
  }
  const absent = await absentFields(collection, table, comparison);
  if (!absent.ok) return absent;
  const faultOf = (column: string, kind: AlterationKind, own: TopicRecord[]): Fault => {
    const records = own.toSorted((a, b) => a.timestampMs - b.timestampMs);
    return { column, kind, records, sinceMs: records[0]?.timestampMs ?? 0, successor: null };
  };
  const faults = [...comparison.tallies]
    .flatMap(([column, tally]) => [...tally.faults(table)].map(([kind, own]) => faultOf(column, kind, own)))
    .concat(absent.value)
    .sort((a, b) => b.records.length - a.records.length);
  const alterations: Alteration[] = [];
  for (const { records, ...fault } of faults) {
    const shown =
      alterations.length < MOST_EXPLAINED
        ? await explain(collection, comparison, { ...fault, records })
        : { examples: [], evidence: [] };
    alterations.push({ ...fault, ...shown, type: table.columns[fault.column] ?? "", count: records.length });
  }
  return observed(
    {
      records: comparison.sightings.length,
      converted: [...comparison.tallies].flatMap(([column, { isConverted }]) => (isConverted ? [column] : [])),
      alterations,
      altered: new Set(faults.flatMap(({ records }) => records)),
    },
    alterations.flatMap(({ evidence }) => evidence),
  );
}
