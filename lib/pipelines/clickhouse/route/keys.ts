import { timeType } from "@/lib/kafka/identity/column-type";
import type { Scope } from "@/lib/model/scope";
import type { RouteTable, TableColumn } from "../client/definitions";
import { canBound, termOf, type Keys } from "../client/hops";
import { asDefined } from "../client/sql";
import { keepingOf } from "./discover";
import { measuresOf, type Total } from "./measures";
import { columnOf, type Rows } from "./rows";
import { split, unquoted } from "./view-query";

/** How a table is compared with the rows that should be in it. */
export interface Comparing {
  keys: Keys;
  /** `id`: the key names a record's rows. `version`: it names a row that later ones replace. `row`: only the whole row does. */
  by: "id" | "version" | "row" | "group";
  /** The columns that name a record, where the table has them. */
  idColumns: TableColumn[];
  measures: Total[];
  leftOut: string[];
  /** Whether a time, finer than a day, is among what is compared. */
  hasTime?: boolean;
}

const UNHASHED = /AggregateFunction|JSON|Object|Dynamic|Variant/;
/** `made` are the rows as the view made them, and `rows` as the table holds them. */
export function comparingOf(
  table: RouteTable,
  made: Rows,
  rows: Rows,
  scope: Scope,
  isMasked: (column: string) => boolean,
): Comparing {
  const isSure = (name: string): boolean => rows.columns.get(name)?.doubt === undefined;
  const given = table.columns.filter(
    ({ name, kind }) => made.columns.has(name) && kind !== "ALIAS" && kind !== "EPHEMERAL",
  );
  const sure = given.filter(({ name, type }) => isSure(name) && !UNHASHED.test(type));
  const sortingKey = split(table.sortingKey, ",");
  const sureTerms = sortingKey.filter((term) => columnOf(term, rows).doubt === undefined);
  const termFor = (term: string) =>
    termOf(table.columns.find(({ name }) => name === unquoted(term)) ?? { name: "", type: "" });
  const terms = sureTerms.map((term) =>
    table.columns.some(({ name }) => name === unquoted(term)) ? termFor(term) : asDefined(term),
  );
  const boundedAmong = (columns: TableColumn[]): TableColumn[] =>
    columns.filter((column) => column.isInKey && canBound(column) && isSure(column.name) && !isMasked(column.name));
  const inSortingKey = table.columns.filter(({ name }) => sureTerms.map(unquoted).includes(name));
  const leftOutBut = (used: string[]): string[] => given.map(({ name }) => name).filter((name) => !used.includes(name));

  if (keepingOf(table) === "sums" || rows.isGrouped) {
    const measures = measuresOf(table, given, made);
    const isSummed = keepingOf(table) === "sums";
    // What is no measure of a plain table may be a key, or an aggregate that cannot be added up.
    const grouping = isSummed
      ? inSortingKey
      : sure.filter(
          ({ name, isInKey }) =>
            isInKey && !/^(sum|count|min|max|avg|uniqExact)$/.test(made.columns.get(name)?.total ?? ""),
        );
    const key = isSummed ? terms : grouping.map(termOf);
    const row = isSummed ? sureTerms.map(asDefined) : grouping.map(({ name }) => termOf({ name, type: "" }));
    const leftOut = leftOutBut([
      ...measures.map(({ column }) => column),
      ...table.columns.filter(({ isInKey, name }) => isInKey && isSure(name)).map(({ name }) => name),
    ]);
    return { keys: { row, key, bounded: boundedAmong(grouping) }, by: "group", idColumns: [], measures, leftOut };
  }

  const placed = sure.filter(({ name }) => rows.columns.get(name)?.position);
  const hasOffset = placed.some(({ name }) => rows.columns.get(name)?.position === "offset");
  const ids = (scope.identity ?? []).flatMap(({ column }) => sure.filter(({ name }) => name === column));
  const idColumns = ids.length > 0 && ids.length === scope.identity?.length ? ids : hasOffset ? placed : [];
  const [row, leftOut] = [sure.map(termOf), leftOutBut(sure.map(({ name }) => name))];
  const common = {
    idColumns,
    measures: [],
    leftOut,
    hasTime: sure.some(({ type }) => timeType(type)?.dateOnly === false),
  };
  if (keepingOf(table) === "latest")
    return { ...common, by: "version", keys: { row, key: terms, bounded: boundedAmong(inSortingKey) } };
  if (idColumns.length === 0) return { ...common, by: "row", keys: { row, key: row, bounded: boundedAmong(sure) } };
  const bounded = boundedAmong([
    ...idColumns,
    ...sure.filter((column) => timeType(column.type) && !idColumns.includes(column)),
  ]);
  return { ...common, by: "id", keys: { row, key: idColumns.map(termOf), bounded } };
}
