import { servicePath } from "../paths";
import { hasDeadLetterQueue, isWholeServer } from "../versions";
import { LOOPBACK } from "./ports";

export const CLUSTER = "default";
/** The same nodes, each as a shard of its own. `CLUSTER` has them as replicas where it can. */
export const shardedCluster = (): string => (isWholeServer() ? "shards" : CLUSTER);
/** One shard, to each of whose replicas a Distributed table writes on its own. */
export const COPYING_CLUSTER = "without_internal_replication";
export const LOG_FLUSH_MS = 1000;

/** Only a whole server has asynchronous inserts to log. */
export const systemLogs = (): string[] => [
  ...["query_log", "part_log", "query_views_log"],
  ...(isWholeServer() ? ["asynchronous_insert_log"] : []),
];

export interface NodePlace {
  service: string;
  http: number;
  tcp: number;
  interserver: number;
}

export interface ClusterPlan {
  nodes: NodePlace[];
  /** With it, a hop to another node keeps the caller's grants. */
  secret: string;
  /** Null for nodes that need no ZooKeeper. */
  zookeeperPort: number | null;
}

const escapeXml = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
const pathOf = (service: string, name: string): string => escapeXml(servicePath(service, name));

function clustersXml({ nodes, secret }: ClusterPlan): string {
  const replicas = nodes.map(({ tcp }) => `<replica><host>${LOOPBACK}</host><port>${tcp}</port></replica>`);
  const cluster = (name: string, shards: string[]): string =>
    `<${name}><secret>${secret}</secret>${shards.map((shard) => `\n      <shard>${shard}</shard>`).join("")}</${name}>`;
  const copying = cluster(COPYING_CLUSTER, [replicas.join("\n")]);
  if (!isWholeServer()) return [cluster(CLUSTER, replicas), copying].join("\n    ");
  const replicated = cluster(CLUSTER, [`<internal_replication>true</internal_replication>${replicas.join("\n")}`]);
  return [replicated, cluster(shardedCluster(), replicas), copying].join("\n    ");
}

function wholeServerXml({ service, interserver }: NodePlace, { zookeeperPort }: ClusterPlan): string {
  return `<path>${pathOf(service, "data")}/</path>
  <logger><level>warning</level><console>1</console></logger>
  <timezone>UTC</timezone>
  <mlock_executable>false</mlock_executable>
  <send_crash_reports><enabled>false</enabled></send_crash_reports>
  <interserver_listen_host>${LOOPBACK}</interserver_listen_host>
  <interserver_http_host>${LOOPBACK}</interserver_http_host>
  <interserver_http_port>${interserver}</interserver_http_port>
  <macros><replica>${service}</replica></macros>
  <access_control_path>${pathOf(service, "access")}/</access_control_path>
  ${zookeeperPort === null ? "" : "<distributed_ddl><path>/ddl</path></distributed_ddl>"}
  <!-- chDB builds in pools for one embedded query, too small for a server's background work. -->
  <background_schedule_pool_size>16</background_schedule_pool_size>
  <background_distributed_schedule_pool_size>4</background_distributed_schedule_pool_size>
  <background_message_broker_schedule_pool_size>4</background_message_broker_schedule_pool_size>
  <shutdown_wait_unfinished>0</shutdown_wait_unfinished>`;
}

export function serverXml(own: NodePlace, plan: ClusterPlan): string {
  const logs = [...systemLogs(), ...(hasDeadLetterQueue() ? ["dead_letter_queue"] : [])].map(
    (log) => `<${log}>
    <database>system</database>
    <table>${log}</table>
    <flush_interval_milliseconds>${LOG_FLUSH_MS}</flush_interval_milliseconds>
  </${log}>`,
  );
  const zookeeper = `<zookeeper>
    <node><host>${LOOPBACK}</host><port>${plan.zookeeperPort}</port></node>
  </zookeeper>
  <keeper_map_path_prefix>/keeper_map</keeper_map_path_prefix>`;
  return `<clickhouse>
  <listen_host>${LOOPBACK}</listen_host>
  <http_port>${own.http}</http_port>
  <tcp_port>${own.tcp}</tcp_port>
  <users_config>${pathOf(own.service, "users.xml")}</users_config>
  <access_control_improvements>
    <select_from_system_db_requires_grant>true</select_from_system_db_requires_grant>
  </access_control_improvements>
  <remote_servers>
    ${clustersXml(plan)}
  </remote_servers>
  ${plan.zookeeperPort === null ? "" : zookeeper}
  ${isWholeServer() ? wholeServerXml(own, plan) : ""}
  ${logs.join("\n  ")}
</clickhouse>
`;
}
