import { NO_CLUSTER } from "@/lib/config/connections";
import { Recorder } from "@/lib/core/evidence/recorder";
import { KafkaSource } from "@/lib/kafka/client/source";
import { registryOutage } from "@/lib/kafka/doctor/sample";
import type { ClickHouseConnection, ConnectConnection, KafkaConnection } from "@/lib/model/connections";
import type { KafkaTable } from "@/lib/model/facts/route";
import type { System, Unreachable } from "@/lib/model/init";
import { gap, mapObserved, observed, type Observed } from "@/lib/model/observed";
import { DEFAULT_LIMITS } from "@/lib/model/pipeline";
import type { RegistryConnection } from "@/lib/model/record-format";
import { readKafkaEngines } from "@/lib/pipelines/clickhouse/client/kafka-consumers";
import { greet, ownCluster, readClusters, type Cluster } from "@/lib/pipelines/clickhouse/client/nodes";
import { Session } from "@/lib/pipelines/clickhouse/client/session";
import type { ListedConnector } from "@/lib/pipelines/clickhouse/writers/connect/client/api";
import { listConnectors } from "@/lib/pipelines/clickhouse/writers/connect/client/source";
import { kafkaTableOf } from "@/lib/pipelines/clickhouse/writers/kafka-engine/settings";
import { listed } from "@/lib/wording/count";
import type { ConfigDraft } from "./render";

export interface Connections {
  kafka: KafkaConnection;
  connect: ConnectConnection | null;
  clickhouse: ClickHouseConnection;
  registry: RegistryConnection | null;
}

export interface ClusterChoice {
  name: string | null;
  comment: ConfigDraft["cluster"];
}

export interface Survey {
  topics: string[];
  connectors: ListedConnector[];
  cluster: ClusterChoice;
  kafkaTables: KafkaTable[];
}

const WHY_CLUSTER = "Each node keeps its own logs, so with several nodes name the cluster.";

function chooseCluster(clusters: Cluster[] | null): ClusterChoice {
  const chosen = ownCluster(clusters ?? []);
  if (chosen) {
    const note = `This server is one of this cluster's ${chosen.nodes} nodes, and each keeps its own logs.`;
    return { name: chosen.name, comment: { note, suggestion: null } };
  }
  if (clusters?.length === 0) return { name: null, comment: null };
  const note = clusters
    ? `${WHY_CLUSTER} It knows ${listed(clusters.map(({ name }) => name))}.`
    : "This user may not read system.clusters, so other nodes cannot be found. `rowtrace doctor` prints the grant.";
  return { name: null, comment: { note, suggestion: clusters?.[0]?.name ?? "default" } };
}

async function clusterOf(session: Session): Promise<Observed<ClusterChoice>> {
  const { oneNode, cluster } = session.connection;
  if (oneNode) return observed({ name: NO_CLUSTER, comment: null }, []);
  const clusters = await readClusters(session, cluster);
  if (cluster === null) return observed(chooseCluster(clusters.ok ? clusters.value : null), []);
  // A name in braces is a macro, which the server fills in.
  if (!clusters.ok || cluster.includes("{") || clusters.value.some(({ name }) => name === cluster)) {
    return observed({ name: cluster, comment: null }, []);
  }
  const known = listed(clusters.value.map(({ name }) => name));
  return gap(
    `ClickHouse has no cluster named ${cluster}.`,
    known ? `Set \`cluster\` to one of ${known}.` : "Leave `cluster` out: it has none of several nodes.",
  );
}

async function askClickHouse(
  connection: ClickHouseConnection,
  recorder: Recorder,
): Promise<Observed<Pick<Survey, "cluster" | "kafkaTables">>> {
  const session = new Session(connection, recorder, DEFAULT_LIMITS.callTimeoutMs);
  try {
    const server = await greet(session);
    const cluster = server.ok ? await clusterOf(session) : server;
    if (!cluster.ok) return cluster;
    const engines = await readKafkaEngines(session);
    return mapObserved(engines, (all) => ({ cluster: cluster.value, kafkaTables: all.map(kafkaTableOf) }));
  } finally {
    await session.close();
  }
}

/** Asks all of them at once, so that one failure does not hide another. */
export async function survey(connections: Connections, signal: AbortSignal): Promise<Survey | Unreachable[]> {
  const recorder = new Recorder(signal, DEFAULT_LIMITS);
  const kafka = new KafkaSource(connections.kafka, recorder);
  const [topics, connectors, clickhouse, registry] = await Promise.all([
    kafka.topics().finally(() => {
      kafka.close();
    }),
    connections.connect ? listConnectors(connections.connect, recorder) : observed([], []),
    askClickHouse(connections.clickhouse, recorder),
    connections.registry && registryOutage(connections.registry, recorder),
  ]);
  if (topics.ok && connectors.ok && clickhouse.ok && !registry) {
    return { topics: topics.value, connectors: connectors.value, ...clickhouse.value };
  }
  const reads: [System, Observed<unknown> | null][] = [
    ["kafka", topics],
    ["connect", connectors],
    ["clickhouse", clickhouse],
    ["registry", registry],
  ];
  return reads.flatMap(([system, read]) =>
    read?.ok === false ? [{ system, cause: read.reason, fix: read.remedy }] : [],
  );
}
