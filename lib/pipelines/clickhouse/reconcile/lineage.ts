import type { RouteTable, Step } from "../client/definitions";
import { aliased, mentionsIn, split, type Select } from "../route/view-query";

// A figure is asked in the last table's columns. Where an earlier table has the same value, it is read there as it is.

/** One table on the way, with the SELECTs of the view that fills it. */
export interface Leg {
  step: Step;
  table: RouteTable;
  selects: Select[];
}

/** Functions whose result is their first argument, as far as the result's type can hold it. */
export const KEEPING = {
  amount:
    /^(sum(Simple)?(State)?|to(U?Int|Float|Decimal)\d+(Or(Zero|Null|Default))?|CAST|accurateCast\w*|assumeNotNull|toNullable|toString)$/,
  time: /^(toDate(32|Time\w*)?|toStartOf\w+|parseDateTime\w*|fromUnixTimestamp\w*|toTimeZone|CAST|assumeNotNull)$/,
  value: /^toLowCardinality$/,
};

const EXTRACTS = /^(JSONExtract|simpleJSONExtract|visitParamExtract)(U?Int|Float|String|Raw)?$/;

/** A column, or a path in the JSON that it holds. */
interface Source {
  column: string;
  path: string[];
}

function sourceIn(expression: string, keeping: RegExp): Source | null {
  if (/^[\w.`]+$/.test(expression)) {
    const column = mentionsIn(expression).names[0]?.at(-1);
    return column === undefined ? null : { column, path: [] };
  }
  const [, call = "", inner = ""] = /^(\w+)\((.*)\)$/s.exec(expression) ?? [];
  const [first = "", ...rest] = split(inner, ",");
  const source = keeping.test(call) || EXTRACTS.test(call) ? sourceIn(first, keeping) : null;
  if (!source || keeping.test(call)) return source;
  const keys = call === "JSONExtract" ? rest.slice(0, -1) : rest;
  return keys.every((key) => /^'[^'\\]*'$/.test(key))
    ? { ...source, path: [...source.path, ...keys.map((key) => key.slice(1, -1))] }
    : null;
}

function definitionsIn({ with: defined, items, joins }: Select): Map<string, string> {
  const arrays = joins.flatMap((join) => split(/^(?:LEFT )?ARRAY JOIN (.*)$/s.exec(join)?.[1] ?? "", ","));
  const replaced = items.flatMap((item) => split(/\* .*?REPLACE \(?(.*?)\)?$/s.exec(item)?.[1] ?? "", ","));
  return new Map([
    ...[...defined, ...items, ...replaced]
      .map(aliased)
      .flatMap(({ expression, alias }) => (alias === null ? [] : [[alias, expression] as const])),
    // Each of an array's items is another value than the array.
    ...arrays.map(aliased).map(({ expression, alias }) => [alias ?? expression, `arrayJoin(${expression})`] as const),
  ]);
}

/** What stands for each name on the way into a leg's table, the last first: its computed columns, then its view's SELECTs. */
function layersOf({ table, selects }: Leg): Map<string, string>[] {
  const given = selects.map(definitionsIn).toReversed();
  const computed = table.columns.filter(
    ({ name, kind }) =>
      kind === "MATERIALIZED" ||
      kind === "ALIAS" ||
      (kind === "DEFAULT" &&
        selects.length > 0 &&
        !selects.at(-1)?.items.some((item) => item === "*" || item === name || aliased(item).alias === name)),
  );
  return [new Map(computed.map(({ name, expression }) => [name, expression])), ...given];
}

/** What a leg's view makes a column of, without the casts around it. */
export const expressionOf = (leg: Leg, column: string): string | undefined =>
  layersOf(leg)[1]
    ?.get(column)
    ?.replace(/^toU?Int\d+\((.*)\)$/s, "$1");

export interface Traced {
  /** For each leg, the column that has the value. */
  columns: (string | null)[];
  /** The paths at which a record may have it. */
  fields: string[];
}

export function traceBack(legs: Leg[], column: string, keeping: RegExp): Traced {
  const columns: Traced["columns"] = legs.map(() => null);
  let source: Source | null = { column, path: [] };
  for (const [index, leg] of [...legs.entries()].reverse()) {
    if (source?.path.length === 0) columns[index] = source.column;
    for (const layer of layersOf(leg)) {
      // A name in its own definition is the source's column.
      for (const open = new Map(layer); source && open.has(source.column);) {
        const inner = sourceIn(open.get(source.column) ?? "", keeping);
        open.delete(source.column);
        source = inner && { ...inner, path: [...inner.path, ...source.path] };
      }
    }
  }
  const paths = source ? [[source.column, ...source.path], source.path] : [];
  return { columns, fields: paths.map((path) => path.join(".")).filter(Boolean) };
}

/** Every name and expression that a column of the last table rests on. */
export function ancestryOf(legs: Leg[], column: string): string {
  const [names, texts] = [new Set([column]), [column]];
  for (const layer of legs.toReversed().flatMap(layersOf))
    for (const name of names) {
      const expression = layer.get(name) ?? "";
      texts.push(expression);
      for (const path of mentionsIn(expression).names) for (const part of path) names.add(part);
    }
  return texts.join(" ");
}
