import { bareType, timeType } from "@/lib/kafka/identity/column-type";
import type { Scope } from "@/lib/model/scope";
import type { RouteTable, TableColumn } from "../client/definitions";
import { canBound, termOf, type Keys, type Measure } from "../client/hops";
import { asDefined } from "../client/sql";
import { keepingOf } from "./discover";
import { columnOf, type Rows } from "./rows";
import { split, unquoted } from "./view-query";

/** How a table is compared with the rows that should be in it. */
export interface Comparing {
  keys: Keys;
  /** `id`: the key names a record's rows. `version`: it names a row that later ones replace. `row`: only the whole row does. */
  by: "id" | "version" | "row" | "group";
  /** The columns that name a record, where the table has them. */
  idColumns: TableColumn[];
  measures: (Measure & { counts: boolean; isFloat: boolean })[];
  leftOut: string[];
  /** Whether a time, finer than a day, is among what is compared. */
  hasTime?: boolean;
}

const UNHASHED = /AggregateFunction|JSON|Object|Dynamic|Variant/;
const EXACT = /^(sum|count|min|max|avg|uniqExact)(If)?$/;
const ADDITIVE = /^(sum|count)(If)?$/;

/** The function that adds a rollup's column up exactly, or null. */
function mergeOf({ name, type, isInKey }: TableColumn, table: RouteTable, call = ""): string | null {
  const [, simple, state] = /^(Simple)?AggregateFunction\((\w+),/.exec(`${type.replace(/\)$/, ",")}`) ?? [];
  if (state) return EXACT.test(state) ? (simple ? state : `${state}Merge`) : null;
  const own = split(/^\w+\((.*?)\)(?: |$)/s.exec(table.engineFull)?.[1] ?? "", ",").filter(
    (argument) => !argument.startsWith("'"),
  );
  const named = own.flatMap((argument) => split(argument.replace(/^\((.*)\)$/, "$1"), ",")).map(unquoted);
  if (table.engine.includes("Collapsing")) return name === named[0] ? "sum" : null;
  if (isInKey && keepingOf(table) === "sums") return null;
  if (!/^(U?Int\d|Float|Decimal)/.test(bareType(type))) return null;
  if (table.engine.includes("Summing")) return named.length === 0 || named.includes(name) ? "sum" : null;
  return keepingOf(table) === "rows" && ADDITIVE.test(call) ? "sum" : null;
}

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
    const measures = given.flatMap((column) => {
      const { call, doubt } = made.columns.get(column.name) ?? {};
      const merge = doubt ? null : mergeOf(column, table, call);
      const counts = /^count/.test(call ?? "") || /^count/.test(merge ?? "");
      return merge ? [{ column: column.name, merge, counts, isFloat: /Float|avg/.test(column.type) }] : [];
    });
    const isSummed = keepingOf(table) === "sums";
    // What is no measure of a plain table may be a key, or an aggregate that cannot be added up.
    const grouping = isSummed
      ? inSortingKey
      : sure.filter(({ name, isInKey }) => isInKey && !measures.some(({ column }) => column === name));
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
