import assert from "node:assert/strict";
import type { Route } from "../harness/route";
import { CLUSTER } from "../services/clickhouse-config";
import { isWholeServer } from "../versions";
import { folds, frontOf, rowsOf, SALE, type RouteBatch, type RoutePlan } from "./route-plan";

/** Where the record with each id is. */
export type Places = Map<number, { topic: string; offset: number }>;

/** The plan says what each table should hold by now, and the tables have to bear it out. */
async function confirm(route: Route, { tables, before, batches }: RoutePlan): Promise<void> {
  await route.untilReplicated();
  for (const table of tables.filter(({ shape }) => shape !== "null")) {
    const made = [
      ...before.map((id) => rowsOf(table, id)),
      ...batches.flatMap((one) => one.ids.map((id) => rowsOf(table, id, one))),
    ];
    const rows = made.reduce((sum, own) => sum + (folds(table) ? Math.min(1, own) : own), 0);
    const totals: Partial<Record<string, string>> = { summing: "sum(sales)", aggregating: "countMerge(sales)" };
    const count = totals[table.shape] ?? (folds(table) ? "uniqExact(id)" : "count()");
    const whole = isWholeServer() ? `$.${table.name}` : `cluster('${CLUSTER}', $.${table.name})`;
    assert.equal(await route.number(`SELECT ${count} FROM ${whole}`), rows, `${table.name} has other rows.`);
  }
}

const ERROR_SETTINGS: Record<RoutePlan["errorMode"], string> = {
  default: "kafka_skip_broken_messages = 0",
  skip: "kafka_skip_broken_messages = 1000",
  stream: "kafka_handle_error_mode = 'stream'",
  kept: "kafka_handle_error_mode = 'stream'",
};

async function consume(route: Route, { tables, hasOffsets, errorMode }: RoutePlan): Promise<void> {
  const place = "_topic AS k, _partition AS p, _offset AS o";
  const parsed = errorMode === "stream" || errorMode === "kept" ? "WHERE _error = ''" : "";
  const views = [
    `CREATE MATERIALIZED VIEW $.store TO $.${frontOf(tables[0])} AS SELECT *${hasOffsets ? `, ${place}` : ""} FROM $.queue ${parsed}`,
  ];
  if (errorMode === "kept") {
    await route.define(
      "CREATE TABLE $.errors (k String, p UInt32, o UInt64, raw String) ENGINE = MergeTree ORDER BY o",
    );
    views.push(
      `CREATE MATERIALIZED VIEW $.keep TO $.errors AS SELECT ${place}, _raw_message AS raw FROM $.queue WHERE _error != ''`,
    );
  }
  await route.consume(SALE, `kafka_format = 'JSONEachRow', ${ERROR_SETTINGS[errorMode]}`, ...views);
  if (errorMode === "kept") await route.untilNextBlock();
}

const amountOf = (id: number, fault: RouteBatch["fault"]): number | string =>
  fault === "broken" ? "n/a" : 7 * id + (fault === "wrapped" ? 2 ** 32 : 0);

/** Sends a plan's batches down its route, with their faults. */
export async function playRoute(route: Route, plan: RoutePlan): Promise<Places> {
  const { writer, tables, before, batches, hasOffsets } = plan;
  const [ts, landing] = [Math.floor(Date.now() / 1000), frontOf(tables[0])];
  const topics = plan.topics > 1 ? [route, await route.sibling("b")] : [route];
  if (tables.some(({ shape }) => shape === "join"))
    await route[isWholeServer() ? "run" : "define"]("INSERT INTO $.shops SELECT number, 'north' FROM numbers(3)");
  await route.untilReplicated();
  if (writer === "kafka-table") await consume(route, plan);
  const places: Places = new Map();
  const send = async ({ ids, topic: index, fault }: Omit<RouteBatch, "away">, times: number): Promise<void> => {
    const own = topics[index] ?? route;
    const [{ topic }, first] = [own.names, own.produced.length];
    for (const [at, id] of ids.entries()) places.set(id, { topic, offset: first + at });
    const values = ids.map((id) => ({ id, ts, amount: amountOf(id, fault) }));
    if (writer === "kafka-table") await own.produce(values).then(() => own.settle());
    else {
      const token = await own.deliver(landing, values, []);
      const rows = hasOffsets ? values.map((value, at) => ({ ...value, k: topic, p: 0, o: first + at })) : values;
      for (let time = 0; time < times; time++)
        await own.insert(landing, rows, writer === "tokens" && time === 0 ? token : "");
    }
    // So that the rows pass the later views while those are as the batch has them.
    for (const table of tables.filter((one) => frontOf(one) !== one.name))
      await route.define(
        `${table.shape === "buffer" ? "OPTIMIZE TABLE" : "SYSTEM FLUSH DISTRIBUTED"} $.${frontOf(table)}`,
      );
  };
  const change = async (statement: string): Promise<void> => {
    await route.define(statement);
    if (writer === "kafka-table") await route.untilNextBlock();
  };
  if (before.length > 0) await send({ ids: before, topic: 0, fault: null }, 1);
  await route.startWindow();
  for (const batch of batches) {
    if (batch.away) await change(`DETACH TABLE $.to_${batch.away.name}`);
    await send(batch, rowsOf(tables[0], 0, batch));
    if (batch.away) await change(`ATTACH TABLE $.to_${batch.away.name}`);
  }
  await confirm(route, plan);
  return places;
}
