import type { Facts } from "@/lib/model/facts";
import { evidenceOf, gap, observed } from "@/lib/model/observed";
import { PartitionAliases } from "../client/masking";
import { greet, readNodes, readSharedShards } from "../client/nodes";
import { readReplicas } from "../client/replicas";
import type { TableCollection } from "../client/session";
import { readHolders, resolveTable } from "../client/table";

type TableFacts = Pick<Facts, "nodes" | "table"> & Partial<Pick<Facts, "replicas">>;

/** The roll call also reads ClickHouse's clock. Whatever the group had committed before it is in the logs by then. */
export async function collectTable({ facts, clickhouse, recorder }: TableCollection): Promise<TableFacts> {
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
  const resolved = await resolveTable(clickhouse, server.value, facts.target.table, facts.target.landing);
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
  const table = observed(
    { ...shape, holders: holders.value, onlyHere, ...(shards.value && { unreplicatedCopies: shards.value }) },
    evidenceOf(resolved, holders, shards),
  );
  if (!shape.engine.startsWith("Replicated")) return { nodes, table };
  return { nodes, table, replicas: await readReplicas(clickhouse, shape.storage) };
}
