import assert from "node:assert/strict";
import type { Route } from "../harness/route";
import { CLUSTER } from "../services/clickhouse-config";
import { isWholeServer } from "../versions";
import { waitFor } from "../wait";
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

/** Sends a plan's batches down its route, with their faults. */
export async function playRoute(route: Route, plan: RoutePlan): Promise<Places> {
  const { writer, hasOffsets, tables, before, batches } = plan;
  const [ts, landing] = [Math.floor(Date.now() / 1000), frontOf(tables[0])];
  const topics = plan.topics > 1 ? [route, await route.sibling("b")] : [route];
  if (tables.some(({ shape }) => shape === "join"))
    await route[isWholeServer() ? "run" : "define"]("INSERT INTO $.shops SELECT number, 'north' FROM numbers(3)");
  await route.untilReplicated();
  if (writer === "kafka-table") {
    const columns = hasOffsets ? "*, _topic AS k, _partition AS p, _offset AS o" : "*";
    const store = `CREATE MATERIALIZED VIEW $.store TO $.${landing} AS SELECT ${columns} FROM $.queue`;
    await route.consume(SALE, "kafka_format = 'JSONEachRow'", store);
  }
  const places: Places = new Map();
  const send = async ({ ids, topic: index }: Pick<RouteBatch, "ids" | "topic">, times: number): Promise<void> => {
    const own = topics[index] ?? route;
    const [{ topic }, first] = [own.names, own.produced.length];
    for (const [at, id] of ids.entries()) places.set(id, { topic, offset: first + at });
    const values = ids.map((id) => ({ id, ts, amount: 7 * id }));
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
  // A Kafka table keeps to the views that it had when its block began. Detaching it would cost a session's timeout.
  const change = async (statement: string): Promise<void> => {
    await route.define(statement);
    const lastPoll = (): Promise<number> =>
      route.number("SELECT max(toUInt32(last_poll_time)) FROM system.kafka_consumers WHERE database = '$'");
    for (let polls = writer === "kafka-table" ? 3 : 0; polls > 0; polls--) {
      const before = await lastPoll();
      await waitFor("the Kafka table to poll again", async () => (await lastPoll()) > before, { intervalMs: 500 });
    }
  };
  if (before.length > 0) await send({ ids: before, topic: 0 }, 1);
  await route.startWindow();
  for (const batch of batches) {
    if (batch.away) await change(`DETACH TABLE $.to_${batch.away.name}`);
    await send(batch, rowsOf(tables[0], 0, batch));
    if (batch.away) await change(`ATTACH TABLE $.to_${batch.away.name}`);
  }
  await confirm(route, plan);
  return places;
}
