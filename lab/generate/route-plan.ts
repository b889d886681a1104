import { CLUSTER } from "../services/clickhouse-config";
import { Dice } from "./dice";

const LANDINGS = ["plain", "plain", "null", "buffer", "distributed"] as const;
const SHAPES = [
  "plain",
  "null",
  "buffer",
  "distributed",
  "lines",
  "join",
  "replacing",
  "collapsing",
  "summing",
  "aggregating",
] as const;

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
  /** The place of its topic among the pipeline's. */
  topic: number;
  /** The amounts of a wrapped batch are too large for their column, and those of a broken one are no numbers. */
  fault: "away" | "dropped" | "twice" | "wrapped" | "broken" | null;
  /** The table whose view is detached meanwhile. */
  away: RouteTable | null;
}

export interface RoutePlan {
  writer: "tokens" | "no-tokens" | "kafka-table";
  /** What a Kafka table does with a record that it cannot parse. `kept` has a table of errors. */
  errorMode: "default" | "skip" | "stream" | "kept";
  topics: number;
  hasIdentity: boolean;
  /** The first table keeps each record's topic, partition and offset. */
  hasOffsets: boolean;
  tables: [RouteTable, ...RouteTable[]];
  named: RouteTable;
  before: number[];
  batches: RouteBatch[];
}

export const isRollup = ({ shape }: RouteTable): boolean => shape === "summing" || shape === "aggregating";

export const folds = ({ shape }: RouteTable): boolean => shape === "replacing" || shape === "collapsing";

/** What is inserted into. A Buffer or a Distributed table stands in front of the one that keeps the rows. */
export const frontOf = ({ name, shape }: RouteTable): string =>
  shape === "buffer" || shape === "distributed" ? `${name}_front` : name;

export function routePlanOf(seed: number): RoutePlan {
  const dice = new Dice(seed);
  const writer = dice.pick<RoutePlan["writer"]>("tokens", "tokens", "no-tokens", "kafka-table");
  const first: RouteTable = { name: "t0", shape: dice.pick(...LANDINGS), source: null, leavesOut: null };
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
  const [topics, hasOffsets] = [dice.pick(1, 1, 1, 2), dice.chance(0.3)];
  const isHealthy = dice.chance(0.35);
  const batches = Array.from({ length: dice.between(2, 4) }, (): RouteBatch => {
    const ofWriter = writer === "kafka-table" ? [] : (["dropped", "twice"] as const);
    const fault = isHealthy ? null : dice.pick<RouteBatch["fault"]>(null, null, "away", "away", ...ofWriter);
    return {
      ids: idsOf(dice.between(1, 12)),
      topic: dice.between(0, topics - 1),
      fault,
      away: fault === "away" ? dice.pick(last, ...others) : null,
    };
  });
  const named = dice.pick(last, ...[first, ...others].filter(({ shape }) => shape !== "null"));
  // Where only rollups keep rows, there is no column for an id.
  const hasIdentity = dice.chance(0.5) && ![first, ...later].every((one) => one.shape === "null" || isRollup(one));
  const errorMode =
    writer === "kafka-table" ? dice.pick<RoutePlan["errorMode"]>("default", "skip", "stream", "kept") : "default";
  for (const batch of isHealthy ? [] : batches)
    batch.fault ??= dice.pick<RouteBatch["fault"]>(null, null, "wrapped", errorMode === "default" ? null : "broken");
  if (errorMode !== "default" && !isHealthy && dice.chance(0.5))
    batches.splice(1, 0, { ids: idsOf(dice.between(1, 3)), topic: 0, fault: "broken", away: null });
  return { writer, errorMode, hasIdentity, topics, hasOffsets, tables: [first, ...later], named, before, batches };
}

/** How many rows of a record should reach the table, or with `batch`, how many did. */
export function rowsOf(table: RouteTable, id: number, batch?: RouteBatch): number {
  if (!table.source)
    return batch?.fault === "dropped" || batch?.fault === "broken" ? 0 : batch?.fault === "twice" ? 2 : 1;
  if (batch?.away === table || (table.leavesOut !== null && id % table.leavesOut === 0)) return 0;
  if (table.shape === "join" && id % 4 === 3) return 0;
  return rowsOf(table.source, id, batch) * (table.shape === "lines" ? 1 + (id % 2) : 1);
}

export const SALE = "id UInt64, ts DateTime('UTC'), amount UInt32";

const SHOPS = `CREATE TABLE $.shops (number UInt8, region String) ENGINE = MergeTree ORDER BY number`;

function statementsFor(table: RouteTable, hasOffsets: boolean): string[] {
  const { name, shape, source, leavesOut } = table;
  const byDay = "PARTITION BY toYYYYMMDD(ts) ORDER BY id";
  const sale = !source && hasOffsets ? `${SALE}, k String, p UInt32, o UInt64` : SALE;
  const [own, group] = ["id, ts, amount", "toDate(ts) AS day, id % 4 AS shop"];
  const plain = [`(${sale}) ENGINE = MergeTree ${byDay}`, own];
  const [definition = "", select = "", spread = ""] = {
    ...{ plain, buffer: plain, distributed: plain },
    null: [`(${sale}) ENGINE = Null`, own],
    lines: [
      `(${sale}, line UInt8) ENGINE = MergeTree ${byDay}`,
      `${own}, line`,
      "ARRAY JOIN range(1 + id % 2) AS line",
    ],
    join: [
      `(${sale}, region String) ENGINE = MergeTree ${byDay}`,
      `${own}, region`,
      "AS sale INNER JOIN $.shops AS shop ON toUInt8(sale.id % 4) = shop.number",
    ],
    replacing: [`(${sale}) ENGINE = ReplacingMergeTree ${byDay}`, own],
    collapsing: [`(${sale}, sign Int8) ENGINE = CollapsingMergeTree(sign) ${byDay}`, `${own}, 1 AS sign`],
    summing: [
      "(day Date, shop UInt8, sales UInt64, revenue UInt64) ENGINE = SummingMergeTree ORDER BY (day, shop)",
      `${group}, count() AS sales, sum(amount) AS revenue`,
    ],
    aggregating: [
      "(day Date, shop UInt8, sales AggregateFunction(count)) ENGINE = AggregatingMergeTree ORDER BY (day, shop)",
      `${group}, countState() AS sales`,
    ],
  }[shape];
  const front =
    shape === "buffer"
      ? `Buffer($, ${name}, 1, 3600, 3600, 1000000, 1000000, 100000000, 100000000)`
      : `Distributed('${CLUSTER}', $, ${name}, id)`;
  const where = leavesOut === null ? "" : `WHERE id % ${leavesOut} != 0`;
  const query = `SELECT ${select} FROM $.${source?.name ?? ""} ${spread} ${where} ${isRollup(table) ? "GROUP BY day, shop" : ""}`;
  return [
    `CREATE TABLE $.${name} ${definition}`,
    ...(frontOf(table) === name ? [] : [`CREATE TABLE $.${frontOf(table)} (${sale}) ENGINE = ${front}`]),
    ...(source ? [`CREATE MATERIALIZED VIEW $.to_${name} TO $.${frontOf(table)} AS ${query}`] : []),
  ];
}

export const statementsOf = ({ tables, hasOffsets }: RoutePlan): string[] => [
  ...(tables.some(({ shape }) => shape === "join") ? [SHOPS] : []),
  ...tables.flatMap((table) => statementsFor(table, hasOffsets)),
];
