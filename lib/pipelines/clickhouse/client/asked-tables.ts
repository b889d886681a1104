import { isDeepStrictEqual } from "node:util";
import type { TableName } from "@/lib/model/facts/table";
import { distinct, greatest, least } from "@/lib/model/grouping";
import { identifier, instant, sql, type Sql } from "./sql";
import { loggedIn, partsOf, second, type Period } from "./system-logs";

// Planning a query of the system tables takes ClickHouse far longer than running it, so runs that ask the same of
// different tables share one.

export interface AskedTable {
  storage: TableName;
  period: Period;
}

export const ANY_TIME: Period = { sinceMs: 0, untilMs: 0 };

const keyOf = ({ storage }: AskedTable): string => `${storage.database}\0${storage.table}`;

/** The tables that a query is about, each with its own period. Its SQL is for rows that have a `database` and a `table`. */
export class AskedTables {
  /** Takes in the period of each. */
  readonly period: Period;
  readonly #tables: AskedTable[];
  /** Of a row's table, from 1. Null where there is only one. */
  readonly #number: Sql | null;

  /** A table that is asked about twice is answered for its first period only. */
  constructor(asked: AskedTable[]) {
    this.#tables = asked.filter((one, index) => asked.findIndex((other) => keyOf(other) === keyOf(one)) === index);
    const periods = this.#tables.map(({ period }) => period);
    this.period = {
      sinceMs: least(periods.map(({ sinceMs }) => sinceMs)) ?? 0,
      untilMs: greatest(periods.map(({ untilMs }) => untilMs)) ?? 0,
    };
    this.#number =
      periods.length > 1 ? sql`indexOf([${this.#tables.map(keyOf)}], concat(database, ${"\0"}, table))` : null;
  }

  get names(): TableName[] {
    return this.#tables.map(({ storage }) => storage);
  }

  /** Null where there are several. */
  get only(): TableName | null {
    return this.#number ? null : (this.names[0] ?? null);
  }

  /** Whether a row is of one of them. */
  get have(): Sql {
    const { names, only } = this;
    if (only) return partsOf(only);
    const [databases, tables] = [names.map(({ database }) => database), names.map(({ table }) => table)];
    return sql`database IN (${distinct(databases)}) AND table IN (${tables}) AND ${this.#number ?? 0} > 0`;
  }

  get since(): Sql {
    return this.#timeOf(({ sinceMs }) => sinceMs, instant);
  }

  /** The same, rounded down. */
  get sinceSecond(): Sql {
    return this.#timeOf(({ sinceMs }) => sinceMs - (sinceMs % 1000), second);
  }

  get until(): Sql {
    return this.#timeOf(({ untilMs }) => untilMs, instant);
  }

  /** Whether a row of a log is of one of them, and in its period. */
  get logged(): Sql {
    const all = sql`${loggedIn(this.period)} AND ${this.have}`;
    return this.#number
      ? sql`${all} AND event_time >= ${this.sinceSecond} AND event_time_microseconds <= ${this.until}`
      : all;
  }

  /** Text that tells the tables' parts or partitions apart. The answer's rows are shared out by it. */
  marked(text: Sql): Sql {
    return this.#number ? sql`concat(toString(${this.#number}), '/', ${text})` : text;
  }

  /** A column, marked under its own name. */
  column(name: string): Sql {
    const column = identifier(name);
    return this.#number ? sql`${this.marked(column)} AS ${column}` : column;
  }

  markedEach(texts: Sql): Sql {
    return this.#number ? sql`arrayMap(one -> ${this.marked(sql`one`)}, ${texts})` : texts;
  }

  /** One's own rows, with the mark taken off their cell at `column`. Null where the query did not ask for it. */
  rowsOf(asked: AskedTable, rows: (string | null)[][], column: number | null): (string | null)[][] | null {
    const number = this.#tables.findIndex((one) => isDeepStrictEqual(one, asked)) + 1;
    if (number === 0 || column === -1) return null;
    if (!this.#number || column === null) return rows;
    const mark = `${number}/`;
    return rows.flatMap((row) =>
      row[column]?.startsWith(mark) ? [row.with(column, row[column].slice(mark.length))] : [],
    );
  }

  #timeOf(msOf: (period: Period) => number, spell: (ms: number) => Sql): Sql {
    if (!this.#number) return spell(msOf(this.period));
    const times = this.#tables.map(({ period }) => msOf(period));
    return sql`fromUnixTimestamp64Milli(toInt64([${times}][${this.#number}]), 'UTC')`;
  }
}

export interface TableQuery {
  sql: Sql;
  /** How to ask the same for other tables at once. */
  shared?: {
    asked: AskedTable;
    sqlOf: (tables: AskedTables) => Sql;
    /** The answer's marked column. With none, the whole answer serves each table, as an empty one can. */
    by: string | null;
    /** A shared answer with more rows serves none. */
    mostRows: number;
  };
}

export function ofTable(
  { storage, period }: AskedTable,
  by: string | null,
  sqlOf: (tables: AskedTables) => Sql,
  mostRows = Infinity,
): TableQuery {
  const [{ database, table }, { sinceMs, untilMs }] = [storage, period];
  const asked = { storage: { database, table }, period: { sinceMs, untilMs } };
  return { sql: sqlOf(new AskedTables([asked])), shared: { asked, sqlOf, by, mostRows } };
}

/** The same for queries that differ only in their table and period. */
export const formOf = ({ sql: own, shared }: TableQuery): Sql =>
  shared?.sqlOf(new AskedTables([{ storage: { database: "", table: "" }, period: ANY_TIME }])) ?? own;
