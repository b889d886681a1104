import { bareType } from "@/lib/kafka/identity/column-type";
import { valueOf } from "@/lib/model/observed";
import type { RouteTable, TableColumn } from "../client/definitions";
import { readTypes, type Measure, type Tagged } from "../client/hops";
import type { Session } from "../client/session";
import { keepingOf } from "./discover";
import type { Rows } from "./rows";
import { split, unquoted } from "./view-query";

// A view sees one insert at a time, and the check sees them all at once. Only some totals come out the same either way.

export interface Total extends Measure {
  type: string;
  counts: boolean;
  isFloat: boolean;
}

const EXACT = /^(sum|count|min|max|avg|uniqExact)(If)?$/;

/** The function that adds a rollup's column up exactly, or null. */
function mergeOf({ name, type, isInKey }: TableColumn, table: RouteTable): string | null {
  const [, simple, state] = /^(Simple)?AggregateFunction\((\w+),/.exec(type.replace(/\)$/, ",")) ?? [];
  if (state) return EXACT.test(state) ? (simple ? state : `${state}Merge`) : null;
  const own = split(/^\w+\((.*?)\)(?: |$)/s.exec(table.engineFull)?.[1] ?? "", ",").filter(
    (argument) => !argument.startsWith("'"),
  );
  const named = own.flatMap((argument) => split(argument.replace(/^\((.*)\)$/, "$1"), ",")).map(unquoted);
  if (table.engine.includes("Collapsing")) return name === named[0] ? "sum" : null;
  if (isInKey && keepingOf(table) === "sums") return null;
  if (!/^(U?Int\d|Float|Decimal)/.test(bareType(type))) return null;
  if (table.engine.includes("Summing")) return named.length === 0 || named.includes(name) ? "sum" : null;
  return keepingOf(table) === "rows" ? "sum" : null;
}

const mayFill = (query: string, column: string): boolean =>
  /(SELECT|,) (\S+\.)?\*/.test(query) ||
  query.split(/[^\p{L}\p{N}_]+/u).includes(column) ||
  query.includes(`\`${column}\``);

/** Those of the columns whose totals show what the view has made, and no other view adds to. */
export function measuresOf(table: RouteTable, given: TableColumn[], made: Rows): Total[] {
  return given.flatMap((column) => {
    const { name, type } = column;
    const { total = "", doubt } = made.columns.get(name) ?? {};
    const merge = doubt ? null : mergeOf(column, table);
    if (!merge || table.feeders.filter((query) => mayFill(query, name)).length > 1) return [];
    const kind = merge.replace(/(If)?(Merge)?$/, "");
    if (made.isGrouped && total !== kind && !(total === "count" && kind === "sum")) return [];
    return {
      column: name,
      merge,
      type,
      counts: total === "count" || kind === "count",
      isFloat: /Float|avg/.test(type),
    };
  });
}

const decimalsOf = (type: string): number =>
  type.includes("Float") ? Infinity : Number(/Decimal\(\d+, (\d+)\)/.exec(type)?.[1] ?? 0);

interface Compared {
  measures: Total[];
  leftOut: string[];
}

/** Leaves out a sum whose column cuts its decimals off, which it does once for each insert. */
export async function withoutRounded(
  session: Session,
  made: Tagged,
  { measures, leftOut }: Compared,
): Promise<Compared> {
  const open = measures.filter(({ merge, counts, isFloat }) => merge === "sum" && !counts && !isFloat);
  if (open.length === 0) return { measures, leftOut };
  const read = await readTypes(
    session,
    made,
    open.map(({ column }) => column),
  );
  session.recorder.forget(read);
  const isRounded = ({ column, type }: Total): boolean =>
    decimalsOf(valueOf(read)?.get(column) ?? "Float") > decimalsOf(type);
  const rounded = open.filter(isRounded);
  return {
    measures: measures.filter((one) => !rounded.includes(one)),
    leftOut: [...leftOut, ...rounded.map(({ column }) => column)],
  };
}
