import type { FieldMapping } from "@/lib/model/pipeline";
import { InputError, quote } from "../errors";

export const LONGEST_HEADING = 256;

/** For each part of the identity, the headings that its column may have. */
export interface Wanted {
  names: string[][];
  /** The person named the columns, so nothing else will do. */
  explicit: boolean;
}

export function wantedColumns(identity: FieldMapping[], idColumn: string | undefined): Wanted {
  if (idColumn === undefined) {
    const names = identity.map(({ field, column }) => [field ?? column, field?.split(".").at(-1) ?? column, column]);
    return { names, explicit: false };
  }
  const names = (identity.length === 1 ? [idColumn] : idColumn.split(",")).map((name) => [name.trim()]);
  if (names.length !== identity.length || new Set(names.flat()).size !== names.length) {
    const parts = identity.map((part) => part.column).join(",");
    throw new InputError(`This identity has ${identity.length} parts. Name a column for each: ${parts}.`, "idColumn");
  }
  return { names, explicit: true };
}

/** So that "Order ID", orderId and order_id are one heading. */
export function fold(heading: string): string {
  return heading.toLowerCase().replace(/(?<=\p{L})[\s_.-]+/gu, "");
}

function matches(headings: string[], names: string[]): number[] {
  const indexesWhere = (test: (heading: string) => boolean) => headings.flatMap((h, i) => (test(h) ? [i] : []));
  const exact = indexesWhere((heading) => names.includes(heading));
  const folded = names.map(fold);
  const isAlike = (heading: string): boolean => heading.length <= LONGEST_HEADING && folded.includes(fold(heading));
  return exact.length > 0 ? exact : indexesWhere(isAlike);
}

export function hasColumns(headings: string[], wanted: Wanted): boolean {
  return wanted.names.every((names) => matches(headings, names).length > 0);
}

/** The index of each part's column. `headings` must pass `hasColumns`. */
export function findColumns(headings: string[], wanted: Wanted, where: string): number[] {
  const columns = wanted.names.flatMap((names) => matches(headings, names));
  if (columns.length === wanted.names.length && new Set(columns).size === columns.length) return columns;
  const candidates = columns.map((index) => `${quote(headings[index] ?? "")} (column ${index + 1})`).join(" and ");
  throw new InputError(`${where}: ${candidates} could each hold the ids. Set the id column to say which.`, "idColumn");
}

export function noSuchColumn(found: string[], wanted: Wanted, where: string, fix: string): InputError {
  const sought = wanted.names.map((names) => [...new Set(names)].map(quote).join(" or ")).join(" and ");
  const shown = found.slice(0, 12).map(quote).join(", ") + (found.length > 12 ? ", …" : "");
  const several = wanted.names.length > 1 ? " Name one for each part of the identity, with commas between." : "";
  return new InputError(`${where} has ${shown}, but no column named ${sought}. ${fix}${several}`, "idColumn");
}
