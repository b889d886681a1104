import { timeType } from "@/lib/kafka/identity/column-type";
import { dotted } from "@/lib/model/facts/table";
import { gap, observed, type Observed } from "@/lib/model/observed";
import type { NumberAsked } from "@/lib/model/reconciliation";
import type { Scope } from "@/lib/model/scope";
import { dayIn } from "@/lib/wording/time";
import type { Step, TableColumn } from "../client/definitions";
import type { TableCollection } from "../client/session";
import { asDefined, identifier, instant, sql, type Sql } from "../client/sql";
import { stepsOf } from "../route/discover";
import { into, through, type Rows } from "../route/rows";
import { vet } from "../route/vetting";
import { adderOf } from "./columns";
import { ancestryOf, expressionOf, KEEPING, traceBack, type Leg, type Traced } from "./lineage";

/** How the figure is worked out from the rows of one table. */
export interface Formula {
  /** Whether the table has every column that it takes. If not, its rows are put through the views after it first. */
  isOwn: boolean;
  /** The rows as the rest takes them. */
  from: (rows: Rows) => Rows;
  time: TableColumn;
  isInPeriod: Sql;
  /** The same on the table's own rows, where they have the time. */
  narrowing: Sql | null;
  filters: TableColumn[];
  matches: Sql;
  /** Null for a rollup that keeps no count. */
  count: ((rows: Rows) => Sql) | null;
  amount: TableColumn | null;
  sum: Sql;
}

function inPeriod({ name, type }: TableColumn, { fromMs, toMs, timezone }: Scope): Sql {
  return timeType(type)?.dateOnly
    ? sql`${identifier(name)} BETWEEN ${dayIn(fromMs, timezone)} AND ${dayIn(toMs - 1, timezone)}`
    : sql`${identifier(name)} >= ${instant(fromMs)} AND ${identifier(name)} < ${instant(toMs)}`;
}

/** A float is added up as it is written, and its total rounded, so that 0.1 and 0.2 make 0.3. */
function totalIn({ name, type }: TableColumn): Sql {
  const adder = adderOf(type) ?? "sum";
  const value =
    adder === "sum" && type.includes("Float32") ? sql`toFloat64(toString(${identifier(name)}))` : identifier(name);
  const total = sql`ifNull(${asDefined(adder)}(${value}), 0)`;
  return type.includes("Float") ? sql`round(${total}, 6)` : total;
}

/** The way from the writer to the table that was asked about, and what the figure means at each table on it. */
export class Figure {
  readonly time: Traced;
  readonly amount: Traced | null;
  readonly isBucketed: boolean;
  readonly #filters: Traced[];

  private constructor(
    readonly legs: Leg[],
    private readonly asked: NumberAsked,
    private readonly scope: Scope,
    /** Why no view before the first leg could be run. */
    readonly cutOff: string | null,
  ) {
    this.time = traceBack(legs, asked.time, KEEPING.time);
    this.isBucketed = /toStartOf(?!Day)|toMonday|toLastDay|date_?trunc|timeSlot/i.test(ancestryOf(legs, asked.time));
    this.amount = asked.sum === null ? null : traceBack(legs, asked.sum, KEEPING.amount);
    this.#filters = asked.where.map(({ column }) => traceBack(legs, column, KEEPING.value));
  }

  /** Null where the topic's route does not lead to the table. */
  static async of(collection: TableCollection, asked: NumberAsked): Promise<Observed<Figure | null>> {
    const steps = await stepsOf(collection);
    if (!steps.ok) return steps;
    const legs: Leg[] = [];
    let cutOff = null;
    let step: Step | null | undefined = steps.value.find(({ table }) => table && dotted(table.readAs) === asked.table);
    for (; step?.table && cutOff === null; step = step.parent) {
      const selects = await vet(collection.clickhouse, step);
      if (!selects.ok) cutOff = `The step to ${dotted(step.table.readAs)} cannot be followed. ${selects.reason}`;
      const { readAs } = step.table;
      if (steps.value.filter(({ table }) => table && dotted(table.readAs) === dotted(readAs)).length > 1)
        cutOff = `Several of the route's views fill ${dotted(readAs)}, and a number is followed along one way only.`;
      legs.unshift({ step, table: step.table, selects: selects.ok ? selects.value : [] });
    }
    const { mask } = collection.recorder;
    const named = [asked.time, ...(asked.sum === null ? [] : [asked.sum]), ...asked.where.map(({ column }) => column)];
    const masked = named.find((column) => mask?.covers(ancestryOf(legs, column)));
    if (masked !== undefined) return gap(`\`${masked}\` may hold a masked field.`, "Choose another column.");
    return observed(legs.length > 0 ? new Figure(legs, asked, collection.scope, cutOff) : null, []);
  }

  /** The same figure for the day after the period's end. */
  get afterwards(): Figure {
    const { toMs } = this.scope;
    return new Figure(this.legs, this.asked, { ...this.scope, fromMs: toMs, toMs: toMs + 86_400_000 }, this.cutOff);
  }

  get looksUp(): boolean {
    return this.legs.some(({ selects }) =>
      selects.some(({ joins, items }) =>
        /\b(?<!ARRAY )JOIN |dictGet|joinGet|SELECT /.test([...joins, ...items].join()),
      ),
    );
  }

  /** Whether the figure is made from a column, other than by adding up the field that it copies. */
  derivesFrom(column: string): boolean {
    const { sum, where } = this.asked;
    const named = [...where.map((one) => one.column), ...(sum === null || this.amount?.fields.length ? [] : [sum])];
    return named.some((name) =>
      ancestryOf(this.legs, name)
        .split(/[^\p{L}\p{N}_]+/u)
        .includes(column),
    );
  }

  /** The rows that the legs from `first` to `last` make of these. `keepsAll`: as if no view left anything out. */
  advance(rows: Rows, first: number, last: number, keepsAll = false): Rows {
    return this.legs
      .slice(first, last + 1)
      .reduce((all, { selects, table }) => into(through(all, selects, keepsAll ? 0 : Infinity), table), rows);
  }

  isRollup(index: number): boolean {
    const legs = this.legs.slice(0, index + 1);
    return (
      /Summing|Aggregating/.test(legs.at(-1)?.table.engine ?? "") ||
      legs.some(({ selects }) => selects.some(({ groupBy }) => groupBy !== null))
    );
  }

  /** Null where a column that was asked for is not in the last table. */
  formulaAt(index: number): Formula | null {
    const last = this.legs.length - 1;
    const columnAt = (at: number, traced: Traced | null): TableColumn | undefined =>
      this.legs[at]?.table.columns.find(({ name }) => name === traced?.columns[at]);
    const timeAt = (at: number): TableColumn | undefined =>
      [columnAt(at, this.time)].find((one) => timeType(one?.type ?? ""));
    const hasAll = (at: number): boolean =>
      !!timeAt(at) &&
      (!this.amount || !!adderOf(columnAt(at, this.amount)?.type ?? "")) &&
      this.#filters.every((one) => columnAt(at, one));
    const at = this.legs.findIndex((_, one) => one >= index && hasAll(one));
    const [time, leg, ownTime] = [timeAt(at), this.legs[index], timeAt(index)];
    if (!time || !leg || !hasAll(last)) return null;
    const filters = this.#filters.flatMap((one) => columnAt(at, one) ?? []);
    const counted = leg.table.columns.find(
      ({ name, type }) => adderOf(type) && /^count(Simple)?(State)?\(\*?\)$/.test(expressionOf(leg, name) ?? ""),
    );
    const countOfRows = (rows: Rows): Sql => (at === index ? sql`count()` : sql`uniqExact(${asDefined(rows.tag)})`);
    const amount = columnAt(at, this.amount) ?? null;
    return {
      isOwn: at === index,
      from: (rows) => this.advance(rows, index + 1, at, true),
      time,
      isInPeriod: inPeriod(time, this.scope),
      narrowing: ownTime ? inPeriod(ownTime, this.scope) : null,
      filters,
      matches: filters.reduce(
        (all, { name }, one) => sql`${all} AND ${identifier(name)} = ${this.asked.where[one]?.value ?? ""}`,
        sql`1`,
      ),
      count: !this.isRollup(index) ? countOfRows : counted && at === index ? () => totalIn(counted) : null,
      amount,
      sum: amount ? totalIn(amount) : sql`0`,
    };
  }
}
