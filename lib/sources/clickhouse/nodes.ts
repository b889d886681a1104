import { HOLDS_NO_CONTENT } from "@/lib/masking/cells";
import type { ReplicaState, ServerNode, ServerNodes, TableName } from "@/lib/model/facts/table";
import { evidenceOf, mapObserved, observed, valueOf, type Observed } from "@/lib/model/observed";
import { LOOSE_SETTINGS, modesThatCutShort } from "./overflow";
import { NODE_NAME, utc, type Session } from "./session";
import { sql } from "./sql";
import { ownCluster, readClusters } from "./topology";

export const IF_ALONE = "If the server at the address has the whole table, write `cluster: none` on the connection.";

export interface Server {
  name: string;
  zone: string;
  skipsDeadNodes: boolean;
  /** Whether a query goes on after Rowtrace has hung up. A user with `readonly = 1` cannot ask for it to be stopped. */
  outlivesClient: boolean;
}

/** The first query. It carries no settings, since it finds out which ones this user may send. */
export function greet(session: Session): Promise<Observed<Server>> {
  const query = sql`
    SELECT ${NODE_NAME} AS node, version() AS version, timezone() AS timezone,
      toUInt8(getSetting('skip_unavailable_shards')) AS skips_dead_nodes, toUInt8(getSetting('readonly')) AS readonly,
      toUInt8(getSetting('cancel_http_readonly_queries_on_client_close')) AS stops_on_close,
      ${LOOSE_SETTINGS} AS limits`;
  return session.select({ title: "Server", sql: query, cells: HOLDS_NO_CONTENT, live: true }, ([row]) => {
    if (!row) throw new Error("ClickHouse answered with no row.");
    session.useSettingsFor(row.number("readonly"), modesThatCutShort(row.text("limits")));
    return {
      name: row.text("node"),
      zone: row.text("timezone"),
      skipsDeadNodes: row.text("skips_dead_nodes") === "1",
      outlivesClient: !session.acceptsSettings && row.text("stops_on_close") !== "1",
    };
  });
}

function callRoll(session: Session): Promise<Observed<ServerNode[]>> {
  const each = sql`
    SELECT ${NODE_NAME} AS node, ${utc(sql`now64(3)`)} AS now, ${utc(sql`now() - uptime()`)} AS started
    FROM system.one`;
  const query = sql`
    SELECT node, now, started
    FROM ${session.onEveryNode(each)}
    ORDER BY node`;
  return session.select({ title: "Nodes", sql: query, live: true }, (rows) =>
    rows.map((row) => ({ name: row.text("node"), nowMs: row.ms("now") })),
  );
}

/**
 * Finds out which nodes answer, and sets the session to ask those from now on. `spreadOver` is a Distributed table's
 * cluster. Where none is named the server's own is taken, or what a load balancer sent to another shard would look lost.
 */
export async function readNodes(
  session: Session,
  server: Server,
  spreadOver: string | null,
): Promise<Observed<ServerNodes>> {
  const named = spreadOver ?? session.connection.cluster;
  if (named !== null || session.connection.oneNode) return readNodesOf(session, server, named);

  const clusters = await readClusters(session, null);
  if (!clusters.ok) {
    if (!clusters.reason.includes("ACCESS_DENIED")) return clusters;
    session.recorder.forget(clusters);
    return mapObserved(await readNodesOf(session, server, null), (nodes) => ({ ...nodes, clustersHidden: true }));
  }
  const called = await readNodesOf(session, server, ownCluster(clusters.value)?.name ?? null);
  const nodes = { ...called, evidence: evidenceOf(called, clusters) };
  if (!nodes.ok || nodes.value.shortfall === null) return nodes;
  const remedy = `${nodes.value.remedy ?? "Bring the node back and run again."} ${IF_ALONE}`;
  return { ...nodes, value: { ...nodes.value, remedy } };
}

async function readNodesOf(session: Session, server: Server, cluster: string | null): Promise<Observed<ServerNodes>> {
  session.cluster = cluster;
  const whole = await callRoll(session);
  if (cluster === null || (whole.ok && (session.acceptsSettings || !server.skipsDeadNodes))) {
    if (whole.ok) session.reach = `${whole.value.length} of ${whole.value.length} nodes`;
    return mapObserved(whole, (answered) => ({ cluster, answered, shortfall: null }));
  }

  let roll = whole;
  if (!roll.ok && session.acceptsSettings) {
    session.skipsDeadNodes = true;
    roll = await callRoll(session);
  }
  if (!roll.ok) {
    session.cluster = null;
    roll = await callRoll(session);
  }
  if (!roll.ok) return roll;

  const query = sql`
    SELECT shard_num, replica_num, host_name, port FROM system.clusters WHERE cluster = ${cluster} ORDER BY 1, 2`;
  const listed = await session.select({ title: "Cluster", sql: query }, (rows) => rows.length);
  const expected = valueOf(listed) ?? 0;
  const answered = roll.value;
  session.reach = `${answered.length} of ${expected > 0 ? expected : "the"} nodes`;
  const complete = session.cluster !== null && answered.length === expected;
  const shortfall = `Only ${session.reach} of cluster ${cluster} answered.${whole.ok ? "" : ` ${whole.reason}`}`;
  // No node is down where the cluster is denied or misnamed.
  const mends = !whole.ok &&
    /ACCESS_DENIED|CLUSTER_DOESNT_EXIST|BAD_GET/.test(whole.reason) && { remedy: whole.remedy };
  const nodes = complete ? { cluster, answered, shortfall: null } : { cluster, answered, shortfall, ...mends };
  return observed(nodes, evidenceOf(whole, roll, listed));
}

export function readReplicas(session: Session, { database, table }: TableName): Promise<Observed<ReplicaState[]>> {
  const each = sql`
    SELECT ${NODE_NAME} AS node, zookeeper_path, total_replicas, is_readonly, inserts_in_queue, absolute_delay
    FROM system.replicas WHERE database = ${database} AND table = ${table}`;
  const query = sql`
    SELECT * FROM ${session.onEveryNode(each)}
    ORDER BY node`;
  return session.select({ title: "Replicas", sql: query, cells: HOLDS_NO_CONTENT, live: true }, (rows) =>
    rows.map((row) => ({
      node: row.text("node"),
      path: row.text("zookeeper_path"),
      totalReplicas: row.number("total_replicas"),
      behind: ["is_readonly", "inserts_in_queue", "absolute_delay"].some((column) => row.number(column) > 0),
    })),
  );
}
