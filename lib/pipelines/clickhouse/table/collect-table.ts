import type { Facts } from "@/lib/model/facts";
import { evidenceOf, gap, observed } from "@/lib/model/observed";
import { PartitionAliases } from "../client/masking";
import { greet, readNodes, readSharedShards } from "../client/nodes";
import { readReplicas } from "../client/replicas";
import type { TableCollection } from "../client/session";
import { readHolders, readIsFedOnAnyNode, resolveTable } from "../client/table";
import { discoverRoute, endsOf, type RouteMap } from "../route/discover";
import { Graph } from "../route/graph";

type TableFacts = Pick<Facts, "nodes" | "table"> & Partial<Pick<Facts, "replicas" | "route" | "target">>;

/** The roll call also reads ClickHouse's clock. Whatever the group had committed before it is in the logs by then. */
export async function collectTable(collection: TableCollection): Promise<TableFacts> {
  const { facts, scope, clickhouse, recorder } = collection;
  if (facts.target.table === null) {
    const why = facts.connectorSettings.ok ? "" : ` ${facts.connectorSettings.reason}`;
    const unnamed = gap(
      `The table could not be found from the connector.${why}`,
      "Name it in `sink.database` and `sink.table`.",
    );
    return { nodes: unnamed, table: unnamed };
  }
  const server = await greet(clickhouse);
  if (!server.ok) return { nodes: server, table: server };
  const graph = new Graph(clickhouse);
  const ends = await endsOf(collection, graph, facts.target.table);
  if (!ends.ok) return { nodes: ends, table: ends };
  const resolved = await resolveTable(clickhouse, server.value, ends.value.storage, facts.target.landing);
  if (!resolved.ok) return { nodes: resolved, table: resolved };

  const { shape, cluster } = resolved.value;
  if (recorder.mask?.covers(shape.partitionKey)) clickhouse.partitionAliases = new PartitionAliases();
  const called = await readNodes(clickhouse, server.value, cluster);
  const nodes = { ...called, evidence: evidenceOf(called, server) };
  if (!nodes.ok) return { nodes, table: nodes };
  const { answered, shortfall } = nodes.value;
  const alone = observed(shape.exists ? answered.map(({ name }) => name) : [], []);
  const holders = clickhouse.cluster === null ? alone : await readHolders(clickhouse, shape.storage);
  if (!holders.ok) return { nodes, table: holders };
  const [node] = holders.value;
  const onlyHere = holders.value.length === 1;
  const mayHaveOthers = clickhouse.cluster !== null || shortfall !== null || shape.replicated;
  if (onlyHere && node !== undefined && shape.exists && mayHaveOthers) clickhouse.pinned = node;
  const mayCopy = cluster !== null && !shape.replicated && holders.value.length > 1;
  const shards = mayCopy ? await readSharedShards(clickhouse, cluster) : observed(null, []);
  if (!shards.ok) return { nodes, table: shards };
  // A connector says where it inserts. Of any other consumer, a view that this node lacks may be all there is to see.
  const mayBeFed = scope.connector === null && !shape.fedByView && clickhouse.cluster !== null && shape.exists;
  const fed = mayBeFed ? await readIsFedOnAnyNode(clickhouse, shape) : observed(shape.fedByView, []);
  if (!fed.ok) return { nodes, table: fed };
  const table = observed(
    {
      ...shape,
      fedByView: fed.value,
      holders: holders.value,
      onlyHere,
      ...(shards.value && { unreplicatedCopies: shards.value }),
    },
    evidenceOf(resolved, holders, shards, fed),
  );
  const found = await discoverRoute(collection, graph, ends.value);
  if (!found.ok) return { nodes, table: found };
  const route = found.value && routeFacts(collection, found.value, found.evidence);
  if (!shape.engine.startsWith("Replicated")) return { nodes, table, ...route };
  return { nodes, table, ...route, replicas: await readReplicas(clickhouse, shape.storage) };
}

/** The views' queries stay with the session, since a run stores its facts. */
function routeFacts(
  { clickhouse, facts }: TableCollection,
  { steps, ...route }: RouteMap,
  evidence: string[],
): Pick<TableFacts, "route" | "target"> {
  clickhouse.steps = steps;
  return {
    route: observed(route, evidence),
    target: { ...facts.target, landing: facts.target.landing ?? route.landing },
  };
}
