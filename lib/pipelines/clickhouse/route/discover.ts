import type { Hop, KafkaTable, Position, Route } from "@/lib/model/facts/route";
import { dotted, type TableName } from "@/lib/model/facts/table";
import { gap, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import type { Definition, RouteTable, Step } from "../client/definitions";
import { readAllColumns, readDefinitions, readInsertTargets } from "../client/route";
import type { TableCollection } from "../client/session";
import { consumes, kafkaTableOf } from "../writers/kafka-engine/settings";
import { isView, type Graph } from "./graph";

const MOST_HOPS = 200;
const SEARCHED_MS = 3_600_000;

/** What a table does with the rows that it gets. `latest` is one row for each key, and `sums` adds a key's rows up. */
export function keepingOf({ engine }: Definition): "rows" | "latest" | "sums" | "none" | "elsewhere" {
  if (engine === "Null") return "none";
  if (/Summing|Aggregating|Collapsing/.test(engine)) return "sums";
  if (engine.includes("Replacing")) return "latest";
  return /^(Buffer|(Replicated|Shared)?MergeTree)$/.test(engine) ? "rows" : "elsewhere";
}

export interface RouteMap extends Route {
  /** Each after its parent. */
  steps: Step[];
}

/** Where the rows of a view, a Distributed or a Buffer table are. */
function behind(graph: Graph, name: TableName, passing: (table: Definition) => boolean): TableName {
  let found = name;
  for (let steps = 0; steps < 4; steps++) {
    const table = graph.get(found);
    if (!table?.target || !passing(table)) break;
    found = table.target;
  }
  return { database: found.database, table: found.table };
}

function isRollup(graph: Graph, table: Definition): boolean {
  const feeders = graph.feedersOf(table).flatMap((feeder) => [feeder, ...graph.feedersOf(feeder)]);
  const views = feeders.filter(isView);
  return (
    views.length > 0 &&
    (/Summing|Aggregating/.test(table.engine) || views.every(({ select }) => select.includes(" GROUP BY ")))
  );
}

export interface Ends {
  /** The table in which a run looks for each record's row. */
  storage: TableName;
  /** The one that the answer is about. */
  named: TableName;
}

/** A rollup has no row for a record, nor has a Null or a Kafka table, so the nearest table that has stands in for it. */
export async function endsOf(
  { clickhouse, scope }: TableCollection,
  graph: Graph,
  given: TableName,
): Promise<Observed<Ends>> {
  const downstream = await graph.downstreamOf(given);
  if (!downstream.ok) return downstream;
  const named = behind(graph, given, () => true);
  const table = graph.get(named);
  const keepsNone = table?.engine === "Null" || table?.engine === "Kafka";
  if (!table || !(keepsNone || isRollup(graph, table))) return observed({ storage: given, named }, []);
  const others = keepsNone ? downstream : await graph.upstreamOf(named);
  if (!others.ok) return others;
  const holdsErrors = (one: Definition): boolean =>
    graph.feedersOf(one).some(({ select }) => select.includes("_raw_message"));
  const stores = others.value.filter((one) => one.engine.endsWith("MergeTree") && !holdsErrors(one));
  const plain = stores.filter((one) => !isRollup(graph, one));
  const columns = plain.length > 0 ? await readAllColumns(clickhouse, plain) : observed(null, []);
  if (!columns.ok) return columns;
  const wanted = (scope.identity ?? []).map(({ column }) => column);
  const fitting = plain.find((one) => {
    const own = columns.value?.get(dotted(one))?.map(({ name }) => name);
    return own && wanted.every((column) => own.includes(column));
  });
  const found = fitting ?? (keepsNone ? stores[0] : undefined);
  const storage = found ? { database: found.database, table: found.table } : given;
  return observed({ storage, named: keepsNone && found ? storage : named }, []);
}

/** The table that a consumer which is known only by its group inserts into, or that it is. Where nothing says, the route starts at `storage`. */
async function findLanding(
  collection: TableCollection,
  graph: Graph,
  storage: TableName,
): Promise<Observed<Definition | null>> {
  const { clickhouse, facts, scope } = collection;
  const upstream = await graph.upstreamOf(storage);
  if (!upstream.ok) return upstream;
  const [own = null, ...before] = upstream.value;
  if (before.every(({ engine }) => engine === "Distributed")) return observed(own, []);
  const [topic, group] = [facts.target.topic ?? "", facts.target.group ?? ""];
  const kafkaTables = before.filter((one) => one.engine === "Kafka" && consumes(kafkaTableOf(one), topic, group));
  const consumer = kafkaTables.find((one) => kafkaTableOf(one).group === group) ?? kafkaTables[0];
  if (consumer) return observed(consumer, []);

  const tables = upstream.value.filter(({ engine }) => engine !== "Kafka");
  const targets = await readInsertTargets(clickhouse, tables, topic, scope.fromMs - SEARCHED_MS);
  const written = tables.filter((one) => valueOf(targets)?.has(dotted(one)));
  const tagged = written.filter((one) => valueOf(targets)?.get(dotted(one)));
  const roots = tables.filter(
    (one) => one.engine !== "Distributed" && graph.feedersOf(one).every(({ engine }) => engine === "Distributed"),
  );
  // Someone may have repaired a later table by hand, so the earliest that is written to counts.
  const earliest = (among: Definition[]): Definition[] =>
    among.filter((one) => !graph.allBefore(one).some((other) => among.includes(other)));
  const [only = own, ...others] = earliest([tagged, written, roots].find((among) => among.length > 0) ?? []);
  return observed(others.length === 0 ? only : own, targets.evidence);
}

function stepsFrom(
  graph: Graph,
  landing: Definition,
  tableOf: (name: TableName) => RouteTable | null,
  { named, storage }: Ends,
): Step[] {
  const reaching = (name: TableName): Pick<Step, "table" | "spread"> => {
    const front = graph.get(name);
    const spread = front?.engine === "Distributed" ? front : null;
    return { spread, table: tableOf(behind(graph, name, ({ engine }) => engine === "Distributed")) };
  };
  const steps: Step[] = [{ hop: null, parent: null, view: null, source: null, ...reaching(landing) }];
  const add = (parent: Step, source: RouteTable, kind: Hop["kind"], via: TableName, target: TableName): void => {
    const reached = reaching(target);
    const [name, from, to] = [via, source, reached.table?.readAs ?? target].map(({ database, table }) => ({
      database,
      table,
    }));
    if (!name || !from || !to || steps.length > MOST_HOPS + 1) return;
    const hop: Hop = {
      id: `hop-${steps.length}`,
      after: parent.hop?.id ?? null,
      kind,
      name,
      from,
      to,
      isOnTheWay: false,
      feedsTable: false,
    };
    const view = kind === "view" ? (graph.get(via) ?? null) : null;
    steps.push({ hop, parent, view, source, ...reached, ...(kind === "view" && !view && { table: null }) });
  };
  // The list grows while it is read.
  for (const step of steps) {
    const sources = [step.spread && tableOf(step.spread), step.table].flatMap((table) => table ?? []);
    for (const source of sources.filter(({ engine }) => engine !== "Kafka" || !step.hop)) {
      if (source.engine === "Buffer" && source.target) add(step, source, "buffer", source, source.target);
      for (const view of source.readers) add(step, source, "view", view, graph.get(view)?.target ?? view);
    }
  }
  for (const [end, mark] of [
    [named, "isOnTheWay"],
    [storage, "feedsTable"],
  ] as const)
    for (const step of steps.filter(({ table }) => table && dotted(table) === dotted(end)))
      for (let on: Step | null = step; on?.hop; on = on.parent) on.hop[mark] = true;
  return steps;
}

/** The columns in which the writer stores each record's place. */
export const writtenPositions = ({ scope, facts }: TableCollection): Partial<Record<Position, string>> =>
  scope.offsets ?? valueOf(facts.connectorSettings)?.inserted ?? {};

/** Null where the writer's rows simply stay in the table. */
export async function discoverRoute(
  collection: TableCollection,
  graph: Graph,
  ends: Ends,
): Promise<Observed<RouteMap | null>> {
  const { clickhouse, facts, scope } = collection;
  const storage = behind(graph, ends.storage, () => true);
  const first =
    scope.connector === null ? await findLanding(collection, graph, storage) : observed(facts.target.landing, []);
  if (!first.ok) return first;
  const fromWriter = first.value ? await graph.downstreamOf(first.value) : observed([], []);
  if (!fromWriter.ok) return fromWriter;
  // What comes after the table can be checked even where the way to it is hidden.
  const reaches = fromWriter.value.some((table) => dotted(table) === dotted(storage));
  const tables = reaches ? fromWriter : await graph.downstreamOf(storage);
  if (!tables.ok) return tables;
  const [landing] = tables.value;
  const isPlain = tables.value.every(({ engine, readers }) => engine !== "Buffer" && readers.length === 0);
  if (!landing || (isPlain && (!reaches || writtenPositions(collection).offset === undefined)))
    return observed(null, []);

  const readAs = (table: Definition): TableName =>
    (table.table.startsWith(".inner") ? graph.feedersOf(table)[0] : null) ?? table;
  const columns = await readAllColumns(clickhouse, tables.value);
  if (!columns.ok) return columns;
  const known = new Map(
    tables.value.map((table): [string, RouteTable] => {
      const views = graph
        .feedersOf(table)
        .flatMap((feeder) => [feeder, ...graph.feedersOf(feeder)])
        .filter(isView);
      return [
        dotted(table),
        {
          ...table,
          columns: columns.value.get(dotted(table)) ?? [],
          readAs: readAs(table),
          feeders: views.map(({ select }) => select),
        },
      ];
    }),
  );
  const steps = stepsFrom(graph, landing, (name) => known.get(dotted(name)) ?? null, { ...ends, storage });
  if (steps.length > MOST_HOPS + 1)
    return gap(`More than ${MOST_HOPS} views and Buffer tables take the topic's records.`, "Check its tables by hand.");
  const kafkaTable: KafkaTable | null = landing.engine === "Kafka" ? kafkaTableOf(landing) : null;
  const hops = steps.flatMap(({ hop }) => hop ?? []);
  const route = { landing: { database: landing.database, table: landing.table }, hops, kafkaTable, steps };
  return observed(route, [...graph.evidence, ...first.evidence]);
}

/** The route's steps. Where the writer's rows simply stay in the table, that is the only one. */
export async function stepsOf({ clickhouse, facts }: TableCollection): Promise<Observed<Step[]>> {
  if (clickhouse.steps.length > 0) return observed(clickhouse.steps, []);
  if (!facts.table.ok) return facts.table;
  const { storage } = facts.table.value;
  const definitions = await readDefinitions(clickhouse, [storage]);
  if (!definitions.ok) return definitions;
  const own = definitions.value.find((one) => dotted(one) === dotted(storage));
  return mapObserved(await readAllColumns(clickhouse, [storage]), (columns) => {
    const table = own ? { ...own, columns: columns.get(dotted(own)) ?? [], readAs: storage, feeders: [] } : null;
    return [{ hop: null, parent: null, view: null, source: null, spread: null, table }];
  });
}
