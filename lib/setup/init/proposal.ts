import { timeType } from "@/lib/kafka/identity/column-type";
import { idColumn } from "@/lib/kafka/identity/id-columns";
import type { TableShape } from "@/lib/model/facts/table";
import type { FieldMapping } from "@/lib/model/pipeline";
import { countRepeats, type Sampled } from "@/lib/pipelines/clickhouse/doctor/fit";
import { formatCount, plural } from "@/lib/wording/count";

export const FEWEST_RECORDS = 10;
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

export const squashed = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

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

/** The columns that hold a time. The one that decides a row's partition comes first. */
export function timeColumnsIn({ columns, partitionKey, sortingKey }: Table): string[] {
  const partitioning = partitionKey.split(/[^\p{L}\p{N}_]+/u);
  const rank = (column: string): number =>
    4 * Number(partitioning.includes(column)) +
    2 * Number(!timeType(columns[column] ?? "")?.dateOnly) +
    Number(sortingKey.includes(column));
  return Object.keys(columns)
    .filter((name) => timeType(columns[name] ?? "") !== null)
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
