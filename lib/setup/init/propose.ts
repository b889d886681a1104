import type { FetchedRecord } from "@/lib/kafka/client/source";
import { rowMakers } from "@/lib/kafka/doctor/sample";
import { idColumn } from "@/lib/kafka/identity/id-columns";
import { isFields, type Tree } from "@/lib/kafka/records/tree";
import { readingOf } from "@/lib/kafka/topic/describe-record";
import type { TableShape } from "@/lib/model/facts/table";
import { valueOf } from "@/lib/model/observed";
import type { FieldMapping } from "@/lib/model/pipeline";
import type { Scope } from "@/lib/model/scope";
import type { TableCollection } from "@/lib/pipelines/clickhouse/client/session";
import { countRepeats, timeDifferences, withRows, type Sampled } from "@/lib/pipelines/clickhouse/doctor/records";
import { timeColumnsIn } from "@/lib/pipelines/clickhouse/reconcile/columns";
import { findRows } from "@/lib/pipelines/clickhouse/table/collect-rows";
import { Placement } from "@/lib/pipelines/clickhouse/table/placement";
import { formatCount, plural } from "@/lib/wording/count";

const FEWEST_RECORDS = 10;
// A customer's id is unique among few records too, so a name that does not say "this record's id" needs many.
const FEWEST_FOR_ANY_NAME = 500;
const OWN_NAME = /^_?((event|message|msg|record|row)_?)?(id|uuid|guid|uid)$/i;
const ID_NAME = /(^|_)(id|ID|uuid|guid|key)$|[a-z](Id|ID)$/;
const MOST_CANDIDATES = 6;

export interface Proposal {
  /** The best that there is. Null where there is nothing to suggest. */
  mapping: FieldMapping | null;
  /** Whether the sample bears it out. */
  holds: boolean;
  why: string;
}

export const noProposal = (why: string): Proposal => ({ mapping: null, holds: false, why });

export interface Table extends Pick<TableShape, "columns" | "partitionKey" | "collapses"> {
  /** Of the table and of the topic. */
  names: string[];
  sortingKey: string[];
}

const squashed = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** `id`, `event_id`, or `order_id` in `orders`. */
function namesOwnId(column: string, { names }: Table): boolean {
  if (OWN_NAME.test(column)) return true;
  const thing = squashed(column).replace(/(uuid|guid|id)$/, "");
  const plurals = [thing, `${thing}s`, `${thing}es`, thing.replace(/y$/, "ies")];
  return (
    ID_NAME.test(column) &&
    thing !== "" &&
    names.some((name) => plurals.includes(squashed(name.split(".").at(-1) ?? "")))
  );
}

/** The columns that could hold a record's id, the likeliest first. */
export function idColumnsIn(table: Table): string[] {
  const rank = (column: string): number =>
    4 * Number(namesOwnId(column, table)) +
    2 * Number(ID_NAME.test(column)) +
    Number(table.sortingKey.includes(column));
  return Object.entries(table.columns)
    .filter(([name, type]) => ["integer", "uuid", "text"].includes(idColumn(name, type, "UTC").kind) && rank(name) > 0)
    .map(([name]) => name)
    .sort((a, b) => rank(b) - rank(a))
    .slice(0, MOST_CANDIDATES);
}

/** Why a column is not proposed as the id, or null where it is. */
export function doubtOfId(column: string, sample: Sampled[], table: Table): string | null {
  const records = plural(sample.length, "sampled record");
  const lacking = sample.filter(({ id }) => id === null).length;
  if (lacking > 0) return `${formatCount(lacking)} of ${records} have no value for it`;
  const repeats = countRepeats(sample);
  if (repeats > 0) return `it repeats in ${formatCount(repeats)} of ${records}`;
  if (sample.some(({ rows }) => rows === null)) return "it could not be looked up in the table";
  const found = sample.filter(({ rows }) => rows?.length);
  if (found.length * 2 <= sample.length)
    return `the table has only ${formatCount(found.length)} of ${records} under it`;
  const ids = new Set(found.map(({ id }) => id)).size;
  if (ids < FEWEST_RECORDS) return `${plural(ids, "record")} cannot show that it is unique`;
  // Some rows are written twice, but a column that many rows share is not an id.
  const shared = found.filter(({ rows }) => (rows ?? []).reduce((sum, { count }) => sum + count, 0) > 1).length;
  if (shared * 10 > found.length) return `the table has several rows under it for ${formatCount(shared)} of ${records}`;
  if (namesOwnId(column, table)) return null;
  const isWholeKey = table.sortingKey.length === 1 && table.sortingKey[0] === column;
  if (ids >= FEWEST_FOR_ANY_NAME && shared === 0 && (isWholeKey || idColumnsIn(table).length === 1)) return null;
  return `it is unique in ${records}, but its name does not say that it is each record's own`;
}

const DEEPEST_FIELD = 3;
const MOST_FIELDS_PER_COLUMN = 4;
const RECORDS_SEARCHED_FOR_FIELDS = 20;
// What the config takes for a field.
const PATH = /^[^.\s](?:[^.]*(?:\.[^.]+)*[^.\s])?$/;

export interface Proposals {
  identity: Proposal;
  eventTime: Proposal;
  /** The zone in which the table reckons the proposed time's days. */
  timezone: string | null;
}

function pathsIn(tree: Tree | undefined, depth: number): string[] {
  if (!isFields(tree) || depth === 0) return [];
  return Object.entries(tree).flatMap(([name, value]) =>
    isFields(value) ? pathsIn(value, depth - 1).map((path) => `${name}.${path}`) : [name],
  );
}

/** Tries fields against one table, through the code that a run would use them with. */
export class Proposer {
  readonly #paths: string[];

  constructor(
    private readonly collection: TableCollection,
    private readonly shape: TableShape,
    private readonly table: Table,
    private readonly records: FetchedRecord[],
  ) {
    const some = records.slice(0, RECORDS_SEARCHED_FOR_FIELDS);
    const paths = some.flatMap((record) => pathsIn(readingOf(collection, record).row, DEEPEST_FIELD));
    this.#paths = [...new Set(paths)].sort((a, b) => a.split(".").length - b.split(".").length);
  }

  async propose(): Promise<Proposals> {
    const identity = await this.#identity();
    return { identity, ...(await this.#eventTime(identity.holds ? identity.mapping : null)) };
  }

  /** The fields that could be written to a column: its namesake, then those named like it at any depth. */
  #fieldsFor(column: string): FieldMapping[] {
    const isLike = (path: string): boolean =>
      [path, path.split(".").at(-1) ?? ""].map(squashed).includes(squashed(column));
    return [...new Set([column, ...this.#paths.filter(isLike)])]
      .filter((field) => PATH.test(field))
      .slice(0, MOST_FIELDS_PER_COLUMN)
      .map((field) => ({ from: "value", field, column }));
  }

  /** Null where no record has what is asked for. */
  async #sample(
    changes: Partial<Scope>,
    has: (record: Pick<Sampled, "id" | "eventMs">) => boolean,
  ): Promise<Sampled[] | null> {
    const collection = { ...this.collection, scope: { ...this.collection.scope, ...changes } };
    const records = rowMakers(collection, this.records);
    if (!records.some(has)) return null;
    const found = collection.scope.identity && (await findRows(collection, "Sampled ids", records));
    return withRows(collection.facts, records, found && valueOf(found));
  }

  async #identity(): Promise<Proposal> {
    let best: Proposal | null = null;
    for (const column of idColumnsIn(this.table)) {
      const inKey: FieldMapping[] = [
        ...(PATH.test(column) ? [{ from: "key", field: column, column } as const] : []),
        { from: "key", field: null, column },
      ];
      for (const mapping of [...this.#fieldsFor(column), ...inKey]) {
        const sample = await this.#sample({ identity: [mapping] }, ({ id }) => id !== null);
        if (!sample) continue;
        const doubt = doubtOfId(column, sample, this.table);
        if (doubt === null) {
          const why = `Unique in ${plural(sample.length, "sampled record")}, and found in the table. Check that no two records can share it.`;
          return { mapping, holds: true, why };
        }
        // Nearly every record has a key, so one that finds no row says nothing.
        if (mapping.field === null && !sample.some(({ rows }) => rows?.length)) continue;
        const why = `Not proposed: ${doubt}. It must name one record, or another's row can hide a loss. A list of fields can.`;
        best ??= { mapping, holds: false, why };
      }
    }
    return best ?? noProposal("Not proposed: no column that looks like an id has a field of its name in the records.");
  }

  async #eventTime(identity: FieldMapping | null): Promise<Omit<Proposals, "identity">> {
    let best: Proposal | null = null;
    for (const eventTime of timeColumnsIn(this.table)
      .slice(0, MOST_CANDIDATES)
      .flatMap((column) => this.#fieldsFor(column))) {
      const { scope } = this.collection;
      const timezone = Placement.of({ ...scope, eventTime }, this.shape)?.tableZone ?? scope.timezone;
      const changes = { identity: identity && [identity], eventTime, timezone };
      const sample = await this.#sample(changes, ({ eventMs }) => eventMs !== null);
      const placement = Placement.of({ ...scope, ...changes }, this.shape);
      if (!sample || !placement) continue;
      const differences = timeDifferences(sample, placement);
      const doubt =
        sample.filter(({ eventMs }) => eventMs === null).length * 10 > sample.length
          ? "many sampled records have no time there"
          : differences.filter((ms) => ms !== 0).length * 10 > differences.length
            ? "the rows have other times than their records"
            : identity === null && eventTime.field !== eventTime.column
              ? "without an identity it cannot be compared with the rows"
              : null;
      if (doubt === null) {
        const seen =
          differences.length > 0
            ? "The sampled records' times are those of their rows."
            : "The sampled records have a time here.";
        return {
          eventTime: { mapping: eventTime, holds: true, why: `${seen} With it a run finds rows under the wrong day.` },
          timezone,
        };
      }
      best ??= { mapping: eventTime, holds: false, why: `Not proposed: ${doubt}.` };
    }
    return {
      eventTime: best ?? noProposal("Not proposed: no date or time column has a field of its name in the records."),
      timezone: null,
    };
  }
}
