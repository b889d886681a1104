import { Dice } from "./dice";

const SHAPES = ["plain", "null", "lines", "replacing", "summing", "aggregating"] as const;

/** A table, and the view that fills it. The first is the one that the writer inserts into. */
export interface RouteTable {
  name: string;
  shape: (typeof SHAPES)[number];
  source: RouteTable | null;
  /** The view keeps only the ids that this does not divide. */
  leavesOut: number | null;
}

export interface RouteBatch {
  ids: number[];
  fault: "away" | "dropped" | "twice" | null;
  /** The table whose view is detached meanwhile. */
  away: RouteTable | null;
}

export interface RoutePlan {
  writer: "tokens" | "no-tokens" | "kafka-table";
  tables: [RouteTable, ...RouteTable[]];
  named: RouteTable;
  before: number[];
  batches: RouteBatch[];
}

export const isRollup = ({ shape }: RouteTable): boolean => shape === "summing" || shape === "aggregating";

export function routePlanOf(seed: number): RoutePlan {
  const dice = new Dice(seed);
  const writer = dice.pick<RoutePlan["writer"]>("tokens", "tokens", "no-tokens", "kafka-table");
  const first: RouteTable = { name: "t0", shape: dice.pick("plain", "plain", "null"), source: null, leavesOut: null };
  const later: RouteTable[] = [];
  const sources = (): RouteTable[] => later.filter((table) => !isRollup(table));
  for (let left = dice.between(1, 4); left > 0; left--) {
    const shape = dice.pick(...SHAPES);
    later.push({
      name: `t${later.length + 1}`,
      shape: left === 1 && shape === "null" ? "plain" : shape,
      source: dice.pick(sources().at(-1) ?? first, first, ...sources()),
      leavesOut: dice.pick(null, null, 2, 3, 5),
    });
  }
  const [last = first, ...others] = later.toReversed();
  let next = 1;
  const idsOf = (count: number): number[] => Array.from({ length: count }, () => next++);
  const before = idsOf(dice.pick(0, 7));
  const isHealthy = dice.chance(0.35);
  const batches = Array.from({ length: dice.between(2, 4) }, (): RouteBatch => {
    const ofWriter = writer === "kafka-table" ? [] : (["dropped", "twice"] as const);
    const fault = isHealthy ? null : dice.pick<RouteBatch["fault"]>(null, null, "away", "away", ...ofWriter);
    return { ids: idsOf(dice.between(1, 12)), fault, away: fault === "away" ? dice.pick(last, ...others) : null };
  });
  const named = dice.pick(last, ...[first, ...others].filter(({ shape }) => shape !== "null"));
  return { writer, tables: [first, ...later], named, before, batches };
}

/** How many rows of a record should reach the table, or with `batch`, how many did. */
export function rowsOf(table: RouteTable, id: number, batch?: RouteBatch): number {
  if (!table.source) return batch?.fault === "dropped" ? 0 : batch?.fault === "twice" ? 2 : 1;
  if (batch?.away === table || (table.leavesOut !== null && id % table.leavesOut === 0)) return 0;
  return rowsOf(table.source, id, batch) * (table.shape === "lines" ? 1 + (id % 2) : 1);
}

export const SALE = "id UInt64, ts DateTime('UTC'), amount UInt32";

export function statementsOf({ name, shape, source, leavesOut }: RouteTable): string[] {
  const byDay = "MergeTree PARTITION BY toYYYYMMDD(ts) ORDER BY id";
  const group = "toDate(ts) AS day, id % 4 AS shop";
  const [definition, select, spread = ""] = {
    plain: [`(${SALE}) ENGINE = ${byDay}`, "id, ts, amount"],
    null: [`(${SALE}) ENGINE = Null`, "id, ts, amount"],
    lines: [`(${SALE}, line UInt8) ENGINE = ${byDay}`, "id, ts, amount, line", "ARRAY JOIN range(1 + id % 2) AS line"],
    replacing: [`(${SALE}) ENGINE = Replacing${byDay}`, "id, ts, amount"],
    summing: [
      "(day Date, shop UInt8, sales UInt64, revenue UInt64) ENGINE = SummingMergeTree ORDER BY (day, shop)",
      `${group}, count() AS sales, sum(amount) AS revenue`,
    ],
    aggregating: [
      "(day Date, shop UInt8, sales AggregateFunction(count)) ENGINE = AggregatingMergeTree ORDER BY (day, shop)",
      `${group}, countState() AS sales`,
    ],
  }[shape];
  const table = `CREATE TABLE $.${name} ${definition ?? ""}`;
  if (!source) return [table];
  const where = leavesOut === null ? "" : `WHERE id % ${leavesOut} != 0`;
  const grouped = select?.startsWith(group) ? "GROUP BY day, shop" : "";
  const query = `SELECT ${select ?? ""} FROM $.${source.name} ${spread} ${where} ${grouped}`;
  return [table, `CREATE MATERIALIZED VIEW $.to_${name} TO $.${name} AS ${query}`];
}
