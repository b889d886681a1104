import assert from "node:assert/strict";
import fs from "node:fs";
import pMap from "p-map";
import { writeConfigFile } from "../harness/config-file";
import { withLab } from "../harness/connections";
import { Route } from "../harness/route";
import { labPath } from "../paths";
import { rowtrace, type HistoryResult, type RunResult } from "./generate";
import { answerSchema, MISSING, unanswered, type Judgement } from "./judge";
import { isRollup, routePlanOf, rowsOf, SALE, statementsOf, type RoutePlan, type RouteTable } from "./route-plan";

async function play(route: Route, { writer, tables, before, batches }: RoutePlan): Promise<void> {
  const ts = Math.floor(Date.now() / 1000);
  if (writer === "kafka-table")
    await route.consume(
      SALE,
      "kafka_format = 'JSONEachRow'",
      "CREATE MATERIALIZED VIEW $.store TO $.t0 AS SELECT * FROM $.queue",
    );
  const send = async (ids: number[], times: number): Promise<void> => {
    const values = ids.map((id) => ({ id, ts, amount: 7 * id }));
    if (writer === "kafka-table") return route.produce(values).then(() => route.settle());
    const token = await route.deliver("t0", values, []);
    for (let time = 0; time < times; time++)
      await route.insert("t0", values, writer === "tokens" && time === 0 ? token : "");
  };
  // A Kafka table keeps to the views that it had when its poll began.
  const change = async (statement: string): Promise<void> => {
    const around =
      writer === "kafka-table" ? ["DETACH TABLE $.queue SYNC", statement, "ATTACH TABLE $.queue"] : [statement];
    for (const each of around) await route.run(each);
  };
  if (before.length > 0) await send(before, 1);
  await route.startWindow();
  for (const batch of batches) {
    if (batch.away) await change(`DETACH TABLE $.to_${batch.away.name}`);
    await send(batch.ids, rowsOf(tables[0], 0, batch));
    if (batch.away) await change(`ATTACH TABLE $.to_${batch.away.name}`);
  }
  await route.untilReplicated();

  for (const table of tables.filter(({ shape }) => shape !== "null")) {
    const made = [
      ...before.map((id) => rowsOf(table, id)),
      ...batches.flatMap((one) => one.ids.map((id) => rowsOf(table, id, one))),
    ];
    const count = { summing: "sum(sales)", aggregating: "countMerge(sales)", replacing: "uniqExact(id)" }[
      table.shape as string
    ];
    const rows = made.reduce((sum, own) => sum + (table.shape === "replacing" ? Math.min(1, own) : own), 0);
    assert.equal(
      await route.number(`SELECT ${count ?? "count()"} FROM $.${table.name}`),
      rows,
      `${table.name} has other rows.`,
    );
  }
}

/** Unknown is no miss here, except in a healthy history with `identity` and no rollup. */
function judgeRoute({ tables, named, batches }: RoutePlan, hasIdentity: boolean, output: unknown): Judgement {
  const parsed = answerSchema.safeParse(output);
  if (!parsed.success) return unanswered("no usable answer");
  const { outcome, accounting, ranges } = parsed.data;
  const keeping = tables.filter(({ shape }) => shape !== "null");
  const records = batches.flatMap((batch) =>
    batch.ids.map((id) => ({
      isMissingFrom: (table: RouteTable) => rowsOf(table, id, batch) < rowsOf(table, id),
      isDoubledIn: (table: RouteTable) => rowsOf(table, id, batch) > rowsOf(table, id),
      // Ids count from 1, and offsets from 0.
      said:
        ranges.find((range) => Number(range.firstOffset) < id && id <= Number(range.lastOffset) + 1)?.bucket ??
        "present",
    })),
  );
  const isShort = records.some(({ isMissingFrom }) => keeping.some(isMissingFrom));
  const isDoubled = records.some(({ isDoubledIn }) => keeping.some(isDoubledIn));
  const isNamedWrong = records.some(
    ({ isMissingFrom, isDoubledIn }) => isMissingFrom(named) || (isDoubledIn(named) && named.shape !== "replacing"),
  );
  const isGreen = outcome === "all-accounted-for";
  const leavesAHopOpen = JSON.stringify(output).includes('"rule":"hop.unchecked"');
  const falseGreen =
    (isGreen && (isNamedWrong || (isShort && !leavesAHopOpen))) ||
    // In a rollup, a surplus of other records can make up for a loss.
    records.some(
      ({ said, isMissingFrom }) => said === "present" && isMissingFrom(named) && !(isRollup(named) && isDoubled),
    );
  const falseLoss =
    (outcome === "rows-missing" && !isShort) ||
    records.some(({ said, isMissingFrom }) => MISSING.includes(said) && !keeping.some(isMissingFrom));
  const mustBeGreen = hasIdentity && batches.every(({ fault }) => fault === null) && !tables.some(isRollup);
  const misses = [
    ...(falseGreen ? ["a fault is not seen"] : []),
    ...(falseLoss ? ["a record that arrived is called missing"] : []),
    ...(accounting.duplicates > 0 && !isDoubled ? ["nothing was written twice"] : []),
    ...(mustBeGreen && !isGreen ? [`a healthy route is ${outcome}`] : []),
  ];
  const { unknown } = accounting;
  return { misses, exact: misses.length === 0 && unknown === 0, unknown, falseGreen, falseLoss };
}

async function investigate(route: Route, plan: RoutePlan, identity: boolean): Promise<RunResult> {
  const way = identity ? "identity" : "no-identity";
  const [config, outputFile] = [
    labPath("generated", route.names.topic, `${way}.yaml`),
    labPath("generated", route.names.topic, `${way}.json`),
  ];
  writeConfigFile(config, route.lab.endpoints, { history: route.names }, { identity });
  const { from, to } = route.window;
  const { stdout, stderr } = await rowtrace([
    "investigate",
    "--config",
    config,
    "--pipeline",
    "history",
    "--from",
    from,
    "--to",
    to,
    "--json",
  ]);
  fs.writeFileSync(outputFile, stdout);
  const judgement =
    stdout === "" ? unanswered(`no answer: ${stderr.slice(0, 400)}`) : judgeRoute(plan, identity, JSON.parse(stdout));
  return { ...judgement, way, outputFile };
}

async function historyOf(seed: number): Promise<HistoryResult> {
  const plan = routePlanOf(seed);
  const { writer, tables, named, batches } = plan;
  const ingredients = [
    writer,
    ...tables.map(
      (one) =>
        `${one === named ? "*" : ""}${one.name}:${one.shape}${one.source ? `<${one.source.name}` : ""}${one.leavesOut ? `%${one.leavesOut}` : ""}`,
    ),
    ...batches.map(({ ids, fault, away }) => `${ids[0] ?? 0}:${fault ?? "ok"}${away ? `-${away.name}` : ""}`),
  ];
  const about = { seed, ingredients, records: batches.flatMap(({ ids }) => ids).length };
  return withLab(async (lab) => {
    const route = await Route.create(lab, `route-${seed}`, named.name, tables.flatMap(statementsOf));
    try {
      await play(route, plan);
      for (const node of lab.nodes) await node.flushLogs();
      // Where only rollups keep rows, there is no column for an id.
      const hasIds = !isRollup(named) || !tables.every((one) => one.shape === "null" || isRollup(one));
      const ways = hasIds ? [true, false] : [false];
      return { ...about, runs: await Promise.all(ways.map((identity) => investigate(route, plan, identity))) };
    } catch (error) {
      return { ...about, runs: [], error: error instanceof Error ? error.message : String(error) };
    } finally {
      await route.remove();
    }
  });
}

/** Builds and investigates a random route of views for each seed, with views that are away and writers that drop or repeat. */
export function generateRoutes(
  seeds: readonly number[],
  concurrency: number,
  onResult: (result: HistoryResult) => void = () => undefined,
): Promise<HistoryResult[]> {
  const one = async (seed: number): Promise<HistoryResult> => {
    const result = await historyOf(seed);
    onResult(result);
    return result;
  };
  return pMap(seeds, one, { concurrency });
}
