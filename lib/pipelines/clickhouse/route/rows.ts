import type { Position } from "@/lib/model/facts/route";
import type { RouteTable } from "../client/definitions";
import { asDefined, identifier, nested, NOTHING, sql, type Sql } from "../client/sql";
import { aliased, mentionsIn, split, unquoted, type Select } from "./view-query";

/**
 * How far a value can be worked out again. `looked-up`: it comes from another table or from the writer's own spelling, so a
 * condition on it holds and the value itself may differ. `unknown`: as with `now()`, nothing follows from it.
 */
type Doubt = "looked-up" | "unknown";

export interface Column {
  doubt?: Doubt;
  position?: Position;
  /** The column of a table that it is a plain copy of. */
  origin?: string;
  /** Once a view has grouped the rows: `key`, the aggregate function such as `sum`, or `other` where it depends on the inserts. */
  total?: string;
  /** One of a Kafka table's, which `*` leaves out. */
  isVirtual?: true;
}

/** The rows that some records make at one place on the route, as a query. Each has its record's number in `tag`. */
export interface Rows {
  query: Sql;
  tag: string;
  columns: Map<string, Column>;
  /** A condition that no check can evaluate as the view did, so that any row may be there or not. */
  unknownCondition: string | null;
  /** A view added them up. */
  isGrouped: boolean;
}

export const RECORD = "_record";

const VOLATILE =
  /^(now|today$|yesterday$|utc_?timestamp|current_?(timestamp|date|user|database)|rand|generate|host_?name|fqdn|uptime|version$|server|getMacro|getSetting|tcpPort|shard|(initial_?)?query_?(id|start)|rowNumber|block(Number|Size)|running|neighbor|fuzz|array(Random|(Partial)?Shuffle))/i;
const LOOKS_UP = /^(dict|joinGet|region)/;
const KEYWORD = /^([A-Z]+|true|false|inf|nan)$/;

const graver = (doubts: (Doubt | undefined)[]): Doubt | undefined =>
  doubts.includes("unknown") ? "unknown" : doubts.find(Boolean);

/** False for `a) / count(b`, which is what lies between the outer brackets of `sum(a) / count(b)`. */
function isEnclosed(argument: string): boolean {
  let depth = 0;
  const brackets = argument.replace(/'(?:[^'\\]|\\.)*'/g, "").match(/[()]/g) ?? [];
  return brackets.every((bracket) => (depth += bracket === "(" ? 1 : -1) >= 0);
}

/** Works out what the expressions of one SELECT rest on. */
class Lineage {
  readonly #aliases = new Map<string, string>();
  readonly #joinsTable: boolean;

  constructor(
    private readonly select: Select,
    private readonly input: Map<string, Column>,
  ) {
    const arrays = select.joins.flatMap((join) => split(/^(?:LEFT )?ARRAY JOIN (.*)$/s.exec(join)?.[1] ?? "", ","));
    for (const { expression, alias } of [...select.with, ...arrays, ...select.items].map(aliased)) {
      if (alias !== null) this.#aliases.set(alias, expression);
    }
    this.#joinsTable = select.joins.some((join) => !/^(LEFT )?ARRAY /.test(join));
  }

  of(expression: string, within: string[] = []): Column {
    const { names, calls, hasSubquery, tables } = mentionsIn(expression);
    const sources = hasSubquery && names.length === 0 ? [] : names.map((path) => this.#named(path, within));
    const isLookUp = hasSubquery || tables.length > 0 || calls.some((call) => LOOKS_UP.test(call));
    const own = calls.some((call) => VOLATILE.test(call)) ? "unknown" : isLookUp ? "looked-up" : undefined;
    const [only, ...others] = sources;
    const isCopy =
      others.length === 0 && /^((to(U?Int\d+|String|LowCardinality)|CAST)\()*[\w.`]+(, '[^']*')?\)*$/.test(expression);
    const { position, origin, total } = (isCopy && only) || {};
    return { doubt: graver([own, ...sources.map(({ doubt }) => doubt)]), position, origin, total };
  }

  /** What an item of a SELECT with GROUP BY is. A total of totals holds only if it is of the same kind. */
  #totalOf(expression: string, alias: string | null, isRegrouped: boolean): string {
    const keys = split(this.select.groupBy ?? "", ",").map(unquoted);
    if (keys.includes(unquoted(expression)) || keys.includes(alias ?? "")) return "key";
    const [, call = "", argument = ""] =
      /^(\w+)\((.*)\)$/s.exec(expression.replace(/^toU?Int\d+\((count.*)\)$/s, "$1")) ?? [];
    const kind = /^(sum|count|min|max|avg|uniqExact)(If)?(Merge)?(Simple)?(State)?(If)?$/.exec(call)?.[1];
    if (!kind || !isEnclosed(argument) || argument.startsWith("DISTINCT ")) return "other";
    const inner = isRegrouped ? (this.of(argument, [alias ?? ""]).total ?? "other") : kind;
    return inner === kind || (inner === "count" && kind === "sum") ? inner : "other";
  }

  /** Whether a condition is on a value that differs with the rows that came in one insert. */
  isOnTotal(condition: string): boolean {
    return mentionsIn(condition).names.some((path) => ![undefined, "key"].includes(this.#named(path, []).total));
  }

  #named(path: string[], within: string[]): Column {
    const own = path.length > 1 && path[0] === this.select.alias ? path.slice(1) : path;
    const [name = ""] = own;
    const expression = own === path && !within.includes(name) ? this.#aliases.get(name) : undefined;
    if (expression !== undefined) return this.of(expression, [...within, name]);
    const column = this.input.get(own.join(".")) ?? this.input.get(name);
    return column ?? (this.#joinsTable && !KEYWORD.test(name) ? { doubt: "looked-up" } : {});
  }

  outputs(isGrouped: boolean): Map<string, Column> {
    const entries = this.select.items.flatMap((item): [string, Column][] => {
      const [, table, changes] = /^(?:(\S+)\.)?\*(.*)$/s.exec(item) ?? [];
      if (changes === undefined) {
        const { expression, alias } = aliased(item);
        const bare = /^[\w.`]+$/.test(expression) ? mentionsIn(expression).names[0]?.at(-1) : undefined;
        const column = this.of(expression, alias === null ? [] : [alias]);
        if (this.select.groupBy !== null) column.total = this.#totalOf(expression, alias, isGrouped);
        return [[alias ?? bare ?? unquoted(expression), column]];
      }
      if (table !== undefined && unquoted(table) !== this.select.alias) return [];
      const [, excepted = "", replaced = ""] = /^(?: EXCEPT (.*?))?(?: REPLACE \(?(.*?)\)?)?$/s.exec(changes) ?? [];
      const isExcepted = (name: string): boolean => mentionsIn(excepted).names.flat().includes(name);
      const replacements = split(replaced, ",").map(aliased);
      return [...this.input]
        .filter(([name, { isVirtual }]) => !isVirtual && !isExcepted(name))
        .map(([name, column]) => {
          const other = replacements.find(({ alias }) => alias === name);
          return [name, other ? this.of(other.expression) : column];
        });
    });
    return new Map(entries);
  }
}

const isFiltering = (join: string): boolean => !/^(GLOBAL |ALL |ANY |ASOF )*LEFT /.test(join);
const keepingAll = (join: string): string => join.replace(/^(GLOBAL )?.*?(ARRAY )?JOIN /s, "$1LEFT $2JOIN ");

/** What can leave a record out, in the order in which it applies. */
export const clausesOf = (selects: Select[]): string[] =>
  selects.flatMap(({ joins, conditions }) => [
    ...joins.filter(isFiltering),
    ...conditions.map((term) => `WHERE ${term}`),
  ]);

const clause = (keyword: string, text: string | null): Sql => (text ? asDefined(`${keyword} ${text}`) : NOTHING);

/**
 * The rows that a view makes of these. Each record is grouped on its own, as if it had come in an insert of its own.
 * With `applied`, only so many of its clauses leave anything out.
 */
export function through(rows: Rows, selects: Select[], applied = Infinity): Rows {
  let left = applied;
  return selects.reduce((input, select): Rows => {
    const lineage = new Lineage(select, input.columns);
    const joins = select.joins.map((join) => (!isFiltering(join) || left-- > 0 ? join : keepingAll(join)));
    const conditions = select.conditions.filter(() => left-- > 0).map((term) => `(${term})`);
    // `*` passes the earlier tags on, so each needs a name of its own.
    const tag = `${input.tag}_`;
    const groupBy = select.groupBy === null || select.groupBy === "ALL" ? select.groupBy : `${select.groupBy}, ${tag}`;
    const query = sql`
      ${clause("WITH", select.with.join(", "))}
      SELECT ${select.items.map(asDefined)}, ${asDefined(input.tag)} AS ${asDefined(tag)}
      FROM ${nested(input.query)} AS ${identifier(select.alias)}
      ${asDefined(joins.join("\n"))}
      ${clause("WHERE", conditions.join(" AND "))}
      ${clause("GROUP BY", groupBy)}
      ${clause("SETTINGS", select.settings)}`;
    const unknown = [...select.joins, ...select.conditions].find(
      (term) => lineage.of(term).doubt === "unknown" || lineage.isOnTotal(term),
    );
    const columns = lineage.outputs(input.isGrouped);
    const isGrouped = input.isGrouped || select.groupBy !== null;
    return { query, tag, columns, unknownCondition: input.unknownCondition ?? unknown ?? null, isGrouped };
  }, rows);
}

/** What `expression` rests on, over a table's columns. */
export const columnOf = (expression: string, { columns }: Rows): Column =>
  new Lineage(selectOf([]), columns).of(expression);

const selectOf = (items: string[]): Select => ({
  with: [],
  items,
  alias: "source",
  joins: [],
  conditions: [],
  groupBy: null,
  settings: null,
});

/** A type that CAST and external data take from any user. */
export const plainType = (type: string): string => type.replace(/^LowCardinality\((.*)\)$/, "$1");

/** The rows as a table holds them: in its types, and with its defaults for what they lack. */
export function into(rows: Rows, { columns }: RouteTable): Rows {
  const items = columns.map(({ name, type, expression, kind }) => {
    const isGiven = rows.columns.has(name) && kind !== "MATERIALIZED" && kind !== "ALIAS";
    const value = isGiven
      ? identifier(name)
      : expression
        ? asDefined(expression)
        : sql`defaultValueOfTypeName(${plainType(type)})`;
    return sql`CAST(${value}, ${plainType(type)}) AS ${identifier(name)}`.text;
  });
  const held = through(rows, [selectOf(items)]);
  for (const { name, expression } of columns) {
    // A joined table's `*` may fill it.
    if (!rows.columns.has(name) && !expression) held.columns.set(name, { doubt: "looked-up" });
  }
  return held;
}
