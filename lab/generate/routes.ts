import fs from "node:fs";
import pMap from "p-map";
import { writeConfigFile } from "../harness/config-file";
import { withLab } from "../harness/connections";
import { Route } from "../harness/route";
import type { OffsetRange } from "../harness/truth";
import { labPath } from "../paths";
import { rowtrace, type HistoryResult, type RunResult } from "./generate";
import { answerSchema, MISSING, unanswered, type Judgement } from "./judge";
import { playRoute, type Places } from "./play-route";
import { folds, isRollup, routePlanOf, rowsOf, statementsOf, type RoutePlan, type RouteTable } from "./route-plan";

const holds = (range: OffsetRange, place?: { topic: string; offset: number }): boolean =>
  range.topic === place?.topic && Number(range.firstOffset) <= place.offset && place.offset <= Number(range.lastOffset);

/** Unknown is no miss here, except in a healthy history with `identity` and no rollup. */
function judgeRoute(plan: RoutePlan, places: Places, output: unknown): Judgement {
  const { tables, named, batches, hasIdentity, errorMode } = plan;
  const parsed = answerSchema.safeParse(output);
  if (!parsed.success) return unanswered("no usable answer");
  const { outcome, accounting, ranges } = parsed.data;
  const keeping = tables.filter(({ shape }) => shape !== "null");
  const records = batches.flatMap((batch) =>
    batch.ids.map((id) => ({
      isMissingFrom: (table: RouteTable) => rowsOf(table, id, batch) < rowsOf(table, id),
      isDoubledIn: (table: RouteTable) => rowsOf(table, id, batch) > rowsOf(table, id),
      isBroken: batch.fault === "broken",
      isWrappedIn: (table: RouteTable) => batch.fault === "wrapped" && !isRollup(table) && rowsOf(table, id, batch) > 0,
      said: ranges.find((range) => holds(range, places.get(id)))?.bucket ?? "present",
    })),
  );
  const isShort = records.some(({ isMissingFrom }) => keeping.some(isMissingFrom));
  const isDoubled = records.some(({ isDoubledIn }) => keeping.some(isDoubledIn));
  const isNamedWrong = records.some(
    ({ isMissingFrom, isDoubledIn, isWrappedIn }) =>
      isMissingFrom(named) || (isDoubledIn(named) && !folds(named)) || (hasIdentity && isWrappedIn(named)),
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
    (outcome === "rows-missing" && !isShort && !records.some(({ isBroken }) => isBroken)) ||
    records.some(
      ({ said, isMissingFrom, isBroken }) => MISSING.includes(said) && !isBroken && !keeping.some(isMissingFrom),
    );
  const wrapped = records.filter(({ isWrappedIn }) => keeping.some(isWrappedIn)).length;
  const misfiled = errorMode === "kept" ? "lost" : "deadLettered";
  const mustBeGreen = hasIdentity && batches.every(({ fault }) => fault === null) && !tables.some(isRollup);
  const misses = [
    ...(falseGreen ? ["a fault is not seen"] : []),
    ...(falseLoss ? ["a record that arrived is called missing"] : []),
    ...(accounting.duplicates > 0 && !isDoubled ? ["nothing was written twice"] : []),
    ...(accounting.altered > wrapped ? ["a right value is called altered"] : []),
    ...(records.some(({ said, isBroken }) => isBroken && said === misfiled) ? [`a broken record is ${misfiled}`] : []),
    ...(mustBeGreen && !isGreen ? [`a healthy route is ${outcome}`] : []),
  ];
  const { unknown } = accounting;
  return { misses, exact: misses.length === 0 && unknown === 0, unknown, falseGreen, falseLoss };
}

async function investigate(route: Route, plan: RoutePlan, places: Places): Promise<RunResult> {
  const identity = plan.hasIdentity;
  const way = identity ? "identity" : "no-identity";
  const [config, outputFile] = [
    labPath("generated", route.names.topic, `${way}.yaml`),
    labPath("generated", route.names.topic, `${way}.json`),
  ];
  const pipeline = {
    ...(plan.topics > 1 && { kafka: { connection: "events", topicPattern: `${route.names.topic}.*` } }),
    ...(plan.hasOffsets && plan.writer !== "kafka-table" && { offsets: { topic: "k", partition: "p", offset: "o" } }),
  };
  writeConfigFile(config, route.lab.endpoints, { history: route.names }, { identity, pipeline });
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
    stdout === "" ? unanswered(`no answer: ${stderr.slice(0, 400)}`) : judgeRoute(plan, places, JSON.parse(stdout));
  return { ...judgement, way, outputFile };
}

async function historyOf(seed: number): Promise<HistoryResult> {
  const plan = routePlanOf(seed);
  const { writer, tables, named, batches } = plan;
  const ingredients = [
    writer,
    ...(plan.errorMode === "default" ? [] : [plan.errorMode]),
    ...(plan.topics > 1 ? ["topics"] : []),
    ...(plan.hasOffsets ? ["offsets"] : []),
    ...tables.map(
      (one) =>
        `${one === named ? "*" : ""}${one.name}:${one.shape}${one.source ? `<${one.source.name}` : ""}${one.leavesOut ? `%${one.leavesOut}` : ""}`,
    ),
    ...batches.map(
      ({ ids, topic, fault, away }) =>
        `${ids[0] ?? 0}${topic ? "b" : ""}:${fault ?? "ok"}${away ? `-${away.name}` : ""}`,
    ),
  ];
  const about = { seed, ingredients, records: batches.flatMap(({ ids }) => ids).length };
  return withLab(async (lab) => {
    const route = await Route.create(lab, `route-${seed}`, named.name, statementsOf(plan));
    try {
      const places = await playRoute(route, plan);
      for (const node of lab.nodes) await node.flushLogs();
      return { ...about, runs: [await investigate(route, plan, places)] };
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
